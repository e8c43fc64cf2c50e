#include "allocations.h"

#include <stdlib.h>

#include "subject.h"

#define MAX_LIVE 128

struct allocations allocations;
static int failing;
static _Thread_local bool watches_malloc;
static struct {
    void *memory;
    size_t bytes;
} entries[MAX_LIVE];

static bool grants_request(void) {
    if (allocations.requests++ == failing) return false;
    allocations.live++;
    return true;
}

static int entry_of(const void *memory) {
    int i = 0;
    while (i < MAX_LIVE && entries[i].memory != memory) i++;
    EXPECT(i < MAX_LIVE, "too many allocations, or the release of something else");
    return i;
}

/* `user` is not NULL for the target's kind of memory. */
static void *allocate(void *user, size_t bytes) {
    if (!grants_request()) return NULL;
    const int i = entry_of(NULL);
    entries[i].memory = user ? target_malloc(bytes) : malloc(bytes);
    entries[i].bytes = user ? bytes : 0;
    allocations.bytes += entries[i].bytes;
    if (allocations.bytes > allocations.peak_bytes) allocations.peak_bytes = allocations.bytes;
    return entries[i].memory;
}

static void release(void *user, void *memory) {
    const int i = entry_of(memory);
    entries[i].memory = NULL;
    allocations.bytes -= entries[i].bytes;
    allocations.live--;
    (user ? target_free : free)(memory);
}

static void set_allocators(const ff_allocator *host, const ff_allocator *on_target) {
    EXPECT_OK(ff_context_set_allocator(target.ctx, kDLCPU, host));
    EXPECT_OK(ff_context_set_allocator(target.ctx, target.device.device_type, on_target));
}

static void start(int failing_request, bool on_malloc) {
    allocations = (struct allocations){0};
    failing = failing_request;
    watches_malloc = on_malloc;
}

void track_allocations(int failing_request) {
    const ff_allocator host = ff_allocator_make(allocate, release, NULL);
    const ff_allocator on_target = ff_allocator_make(allocate, release, &allocations);
    set_allocators(&host, &on_target);
    start(failing_request, false);
}

void track_malloc(int failing_request) {
    set_allocators(NULL, NULL);
    start(failing_request, true);
}

void expect_all_released(void) {
    set_allocators(NULL, NULL);
    watches_malloc = false;
    EXPECT(allocations.live == 0, "%d of %d allocations leaked", allocations.live,
           allocations.requests);
}

static void fail_each_allocation(ff_context *ctx, const subject *s) {
    for (int i = s->first_output; i < MAX_ARGUMENTS; i++)
        if (s->array[i]) array_store(s->array[i]);
    for (int request = 0;; request++) {
        (ctx ? track_allocations : track_malloc)(request);
        const ff_status status = s->call(ctx, s);
        expect_all_released();
        if (allocations.requests <= request) {
            EXPECT(request > 0, "the call does not allocate");
            EXPECT_OK(status);
            return;
        }
        EXPECT_FAILURE(status, FF_ERROR_MEMORY, "memory");
        expect_all_untouched(s);
    }
}

void expect_allocation_failures_are_clean(const subject *s) {
    fail_each_allocation(target.ctx, s);
    if (!target.is_cuda) fail_each_allocation(NULL, s); /* CUDA's runtime calls malloc too */
}

/* The linker sends the library's calls here: see --wrap in mk/tests.mk. */
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void __real_free(void *memory), __wrap_free(void *memory);

void *__wrap_malloc(size_t bytes) {
    return !watches_malloc || grants_request() ? __real_malloc(bytes) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    return !watches_malloc || grants_request() ? __real_calloc(count, size) : NULL;
}

void __wrap_free(void *memory) {
    if (watches_malloc && memory) allocations.live--;
    __real_free(memory);
}
