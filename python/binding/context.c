#include "context.h"

#include <malloc.h>
#include <sys/mman.h>

#include "errors.h"

/* The most that an idle context holds. */
enum { MAX_HOST_BYTES = 4 << 20 };

static const char capsule_name[] = "fastfields.context";

static field settings_fields[] = {
    FIELD(settings, threads),
    FIELD(settings, deterministic),
    FIELD(settings, stream),
    FIELD(settings, allocate),
    {0},
};

void advise_huge_pages(uintptr_t address, size_t bytes) {
    enum { HUGE_PAGE = 1 << 21 };
    const size_t skipped = -address % HUGE_PAGE;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (bytes > skipped) (void)madvise((void *)(address + skipped), bytes - skipped, MADV_HUGEPAGE);
}

/* The library's default allocator, with a count of the bytes in use. */
static void *allocate_on_host(void *user, size_t bytes) {
    enum { LARGE = 8 << 20 };
    context *c = user;
    void *memory = malloc(bytes);
    if (memory && bytes > LARGE) advise_huge_pages((uintptr_t)memory, bytes);
    c->host_bytes += malloc_usable_size(memory);
    return memory;
}

static void release_on_host(void *user, void *memory) {
    context *c = user;
    c->host_bytes -= malloc_usable_size(memory);
    free(memory);
}

/* A Python exception waits in the thread's state until the call returns. */
static void *allocate_on_device(void *user, size_t bytes) {
    context *c = user;
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *capsule = PyObject_CallFunction(c->settings.allocate, "n", (Py_ssize_t)bytes);
    const DLManagedTensor *managed = capsule ? PyCapsule_GetPointer(capsule, "dltensor") : NULL;
    const bool is_held = managed && PyList_Append(c->held, capsule) == 0;
    Py_XDECREF(capsule);
    PyGILState_Release(gil);
    return is_held ? (char *)managed->dl_tensor.data + managed->dl_tensor.byte_offset : NULL;
}

/* The arrays are dropped when the call ends, with the GIL held. */
static void release_on_device(void *Py_UNUSED(user), void *Py_UNUSED(memory)) {}

/* Python calls this for the contexts of a thread that ends. In a child of fork() that is every
 * thread but one, and CUDA must not be called there. */
static void destroy(PyObject *capsule) {
    context *c = PyCapsule_GetPointer(capsule, capsule_name);
    if (c->held && c->process != getpid()) return;
    ff_context_destroy(c->ctx);
    Py_XDECREF(c->held);
    PyMem_Free(c);
}

/* This also makes the library let go of its workspace, but not of its FFT plans. */
static ff_status set_device_allocator(context *c) {
    ff_allocator pool = ff_allocator_make(allocate_on_device, release_on_device, c);
    pool.capturable = true;
    return ff_context_set_allocator(c->ctx, kDLCUDA, &pool);
}

static bool set_allocators(context *c) {
    const ff_allocator host = ff_allocator_make(allocate_on_host, release_on_host, c);
    if (!succeeded(ff_context_set_allocator(c->ctx, kDLCPU, &host))) return false;
    if (c->device < 0) return true;
    c->process = getpid();
    c->held = PyList_New(0);
    return c->held && succeeded(set_device_allocator(c));
}

static context *create(int device) {
    context *c = PyMem_Calloc(1, sizeof *c);
    PyObject *capsule = c ? PyCapsule_New(c, capsule_name, destroy) : PyErr_NoMemory();
    if (!c || !capsule) {
        PyMem_Free(c);
        return NULL;
    }
    c->capsule = capsule;
    c->device = device;
    if (succeeded(ff_context_create(&c->ctx)) && set_allocators(c)) return c;
    Py_DECREF(capsule);
    return NULL;
}

/* This thread's dict from a device to its idle context: a borrowed reference, or NULL. */
static PyObject *idle_contexts(void) {
    static PyObject *key;
    if (!key) key = PyUnicode_InternFromString(capsule_name);
    PyObject *thread = key ? PyThreadState_GetDict() : NULL;
    PyObject *idle = thread ? PyDict_GetItem(thread, key) : NULL;
    if (idle || !thread) return idle;
    idle = PyDict_New();
    const bool is_stored = idle && PyDict_SetItem(thread, key, idle) == 0;
    Py_XDECREF(idle);
    return is_stored ? idle : NULL;
}

/* Stores a capsule or None for the device, and returns what was there, or NULL. A failure only
 * loses the plans, so it raises nothing. */
static PyObject *exchange_idle(int device, PyObject *replacement) {
    PyObject *idle = idle_contexts(), *key = PyLong_FromLong(device);
    PyObject *previous = idle && key ? Py_XNewRef(PyDict_GetItem(idle, key)) : NULL;
    if (!idle || !key || PyDict_SetItem(idle, key, replacement) < 0) {
        PyErr_Clear();
        Py_CLEAR(previous);
    }
    Py_XDECREF(key);
    return previous;
}

static context *take_idle(int device) {
    PyObject *capsule = exchange_idle(device, Py_None);
    if (capsule && capsule != Py_None) return PyCapsule_GetPointer(capsule, capsule_name);
    Py_XDECREF(capsule);
    return NULL;
}

static ff_status apply(ff_context *ctx, const settings *s) {
    ff_status status = ff_context_set_threads(ctx, s->threads);
    if (status == FF_OK) status = ff_context_set_deterministic(ctx, s->deterministic);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return status == FF_OK ? ff_context_set_stream(ctx, (void *)(uintptr_t)s->stream) : status;
}

/* Returns the context, or releases it and returns NULL. NULL is allowed. */
static context *with_settings(context *c, const settings *s) {
    if (!c) return NULL;
    c->settings = *s;
    if (succeeded(apply(c->ctx, s))) return c;
    release_context(c);
    return NULL;
}

context *acquire_context(PyObject *object, int device) {
    settings given;
    if (!read_fields(object, settings_fields, &given)) return NULL;
    if (given.allocate == Py_None) device = -1;
    context *idle = take_idle(device);
    return with_settings(idle ? idle : create(device), &given);
}

context *exchange_for_temporary(context *c) {
    context *temporary = with_settings(create(c->device), &c->settings);
    if (temporary) temporary->is_temporary = true;
    release_context(c);
    return temporary;
}

static void return_device_workspace(context *c) {
    (void)set_device_allocator(c); /* the same call succeeded when the context was created */
    (void)PyList_SetSlice(c->held, 0, PY_SSIZE_T_MAX, NULL);
}

/* A context is kept after an error too: destroying its cuFFT plans would break a graph capture. */
void release_context(context *c) {
    if (!c) return;
    PyObject *type = NULL, *error = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    if (c->held) return_device_workspace(c);
    if (!c->is_temporary && c->host_bytes <= MAX_HOST_BYTES)
        Py_XDECREF(exchange_idle(c->device, c->capsule));
    Py_DECREF(c->capsule);
    PyErr_Restore(type, error, traceback);
}
