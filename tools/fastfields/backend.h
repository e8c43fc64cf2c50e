/* The library context and the device that a subcommand computes on. */
#ifndef COMMAND_BACKEND_H
#define COMMAND_BACKEND_H

#include <fastfields/fastfields.h>

#include "scoped.h"

#define SCOPED_BACKEND SCOPED(backend_close)

struct backend {
    ff_context *ctx;
    DLDevice device;
};

/* Fails if the device is not available. A thread count of 0 takes the library's default. The
 * count also applies to the jobs that read and write files. */
struct backend backend_open(DLDeviceType kind, int threads);
void backend_close(struct backend *backend);

#endif
