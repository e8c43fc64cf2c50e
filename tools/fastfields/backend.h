/* Where the library's calls run. */
#ifndef COMMAND_BACKEND_H
#define COMMAND_BACKEND_H

#include <fastfields/fastfields.h>

struct backend {
    ff_context *ctx;
    DLDevice device;
};

/* Fails if the device cannot run. 0 threads is the library's default. */
struct backend backend_open(DLDeviceType kind, int threads);
void backend_close(struct backend *backend);

#endif
