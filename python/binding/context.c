#include "context.h"

#include <malloc.h>
#include <sys/mman.h>

#include "errors.h"

/* The most that an idle context holds. */
enum { MAX_HOST_BYTES = 4 << 20, MAX_DEVICE_BYTES = 64 << 20 };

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
    c->device_bytes += bytes;
    return is_held ? (char *)managed->dl_tensor.data + managed->dl_tensor.byte_offset : NULL;
}

/* The arrays are released with the context. */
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

static bool set_allocators(context *c) {
    const ff_allocator host = ff_allocator_make(allocate_on_host, release_on_host, c);
    if (!succeeded(ff_context_set_allocator(c->ctx, kDLCPU, &host))) return false;
    if (c->device < 0) return true;
    ff_allocator pool = ff_allocator_make(allocate_on_device, release_on_device, c);
    pool.capturable = true;
    c->process = getpid();
    c->held = PyList_New(0);
    return c->held && succeeded(ff_context_set_allocator(c->ctx, kDLCUDA, &pool));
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

/* Work on another stream may still be using the workspace, so a context serves one stream. */
static context *take_idle(int device, int64_t stream) {
    PyObject *capsule = exchange_idle(device, Py_None);
    context *c = capsule && capsule != Py_None ? PyCapsule_GetPointer(capsule, capsule_name) : NULL;
    if (c && c->settings.stream == stream) return c;
    Py_XDECREF(capsule);
    return NULL;
}

static ff_status apply(ff_context *ctx, const settings *s) {
    ff_status status = ff_context_set_threads(ctx, s->threads);
    if (status == FF_OK) status = ff_context_set_deterministic(ctx, s->deterministic);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return status == FF_OK ? ff_context_set_stream(ctx, (void *)(uintptr_t)s->stream) : status;
}

context *acquire_context(PyObject *object, int device, bool uses_fft) {
    settings given;
    if (!read_fields(object, settings_fields, &given)) return NULL;
    if (given.allocate == Py_None) device = -1;
    const bool may_be_kept = device < 0 || uses_fft;
    context *c = may_be_kept ? take_idle(device, given.stream) : NULL;
    if (!c) c = create(device);
    if (!c) return NULL;
    c->settings = given;
    c->may_be_kept = may_be_kept;
    if (succeeded(apply(c->ctx, &given))) return c;
    release_context(c);
    return NULL;
}

void release_context(context *c) {
    if (!c) return;
    const bool is_small = c->host_bytes <= MAX_HOST_BYTES && c->device_bytes <= MAX_DEVICE_BYTES;
    if (c->may_be_kept && is_small && !PyErr_Occurred())
        Py_XDECREF(exchange_idle(c->device, c->capsule));
    Py_DECREF(c->capsule);
}
