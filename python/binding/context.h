/* The C contexts. Each thread keeps one for each device, so that FFT plans outlive a call.
 *
 * A CUDA context returns its workspace to the array library after each call, so it can serve any
 * stream or graph next. A CPU context keeps its workspace, and is destroyed after a call in which
 * that has grown past a limit. */
#ifndef BINDING_CONTEXT_H
#define BINDING_CONTEXT_H

#include "fields.h"

/* fastfields._settings.Settings. */
typedef struct {
    int32_t threads, deterministic;
    int64_t stream;
    PyObject *allocate; /* None on the CPU */
} settings;

/* CUDA workspace comes from the array library, whose memory pool knows streams and graphs. */
typedef struct {
    ff_context *ctx;
    settings settings; /* of the call in progress, or else of the last one */
    PyObject *capsule; /* which owns this struct */
    PyObject *held;    /* a list of the arrays that hold the CUDA workspace; NULL on the CPU */
    size_t host_bytes;
    int device; /* -1 for the CPU */
    pid_t process;
    bool is_temporary;
} context;

/* Takes the thread's context, or a new one, for the sole use of a call with these settings. A call
 * from a callback therefore gets another. NULL means an exception. */
context *acquire_context(PyObject *settings, int device);

/* Releases a context, and returns one with its settings that will not be kept, or NULL. */
context *exchange_for_temporary(context *c);

/* Keeps the context for the thread's next call, or destroys it. NULL is allowed. */
void release_context(context *c);

/* Only advice, which changes no byte: so any range is safe, and a refusal does not matter. */
void advise_huge_pages(uintptr_t address, size_t bytes);

#endif
