/* Where the library's calls run. */
#ifndef COMMAND_BACKEND_H
#define COMMAND_BACKEND_H

#include <fastfields/fastfields.h>

struct engine {
    ff_context *ctx;
    DLDevice device;
};

/* Fails if the device cannot run. 0 threads is the library's default. */
struct engine engine_start(DLDeviceType kind, int threads);
void engine_stop(struct engine *engine);

#endif
