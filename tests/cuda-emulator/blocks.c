/* Runs a launch: one block at a time, and one thread at a time until it has to wait.
 *
 * A fiber runs thread after thread until one of them waits, and then belongs to that thread. So a
 * kernel that never waits costs one context switch a block. Blocks and threads run in a new random
 * order every time, so a missing barrier, or a sum that depends on the order, changes the
 * result. */
#include <stdlib.h>

#define CUDA_HOST_READ_ONLY /* this file sets threadIdx and the like */
#include "emulator.h"

typedef enum { EXITED, READY, AT_BARRIER, AT_SHUFFLE, AT_BALLOT, AT_SYNCWARP } thread_state;

typedef struct {
    thread_state state;
    dim3 index;
    cuda_host_fiber *fiber;
    const char *location; /* where it waits */
    unsigned mask, source_lane;
    double operand, result;
} thread;

/* Steps through a permutation of [0, count). */
typedef struct {
    unsigned count, position, stride;
} permutation;

dim3 threadIdx, blockIdx, blockDim, gridDim;
struct cuda_host_running cuda_host_running;

static thread threads[CUDA_HOST_MAX_THREADS], *ready[CUDA_HOST_MAX_THREADS];
static unsigned thread_count, ready_count, started, exited, at_barrier;
static unsigned waiting_lanes[CUDA_HOST_MAX_THREADS / CUDA_HOST_WARP];
static permutation start_order;
static cuda_host_fiber *idle[CUDA_HOST_MAX_THREADS], *running_fiber;
static unsigned idle_count;

static permutation random_permutation(unsigned count) {
    static const unsigned primes[] = {2147483647, 1000003, 998244353};
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    if (count == 0) cuda_host_fault("an empty launch got past its checks");
    const uint64_t choice = (state >> 20) % 5;
    unsigned stride = choice == 3 ? 1 : choice == 4 ? count - 1 : primes[choice] % count;
    if (choice < 3 && count % primes[choice] == 0) stride = 1;
    return (permutation){count, (unsigned)(state >> 33) % count, stride};
}

static unsigned next_in(permutation *p) {
    p->position += p->stride;
    if (p->position >= p->count) p->position -= p->count;
    return p->position;
}

static dim3 unflatten(unsigned rank, dim3 size) {
    return (dim3){rank % size.x, rank / size.x % size.y, rank / size.x / size.y};
}

static unsigned rank_of(const thread *t) {
    return (unsigned)(t - threads);
}

static void make_current(const thread *t) {
    cuda_host_running.thread = rank_of(t);
    threadIdx = t->index;
}

/* A thread that has not reached the same barrier or warp operation as `waiting`, or NULL. */
static const thread *blocking_thread(const thread *waiting) {
    const bool in_warp = waiting->state != AT_BARRIER;
    const thread *first = in_warp ? waiting - rank_of(waiting) % CUDA_HOST_WARP : threads;
    for (unsigned i = 0; i < (in_warp ? CUDA_HOST_WARP : thread_count); i++) {
        const thread *other = &first[i];
        if (in_warp && !(waiting->mask >> i & 1)) continue;
        if (other->state != waiting->state || other->location != waiting->location ||
            (in_warp && other->mask != waiting->mask))
            return other;
    }
    return NULL;
}

__attribute__((noreturn)) static void report_deadlock(void) {
    const thread *waiting = threads;
    while (waiting->state == EXITED) waiting++;
    const thread *other = blocking_thread(waiting);
    const bool has_exited = other->state == EXITED;
    cuda_host_fault("%s: thread %u waits at %s, but thread %u %s%s",
                    cuda_host_running.launch->kernel->name, rank_of(waiting), waiting->location,
                    rank_of(other), has_exited ? "has exited" : "waits at ",
                    has_exited ? "" : other->location);
}

static void run_threads(void);

/* Leaves the running fiber for one that has work, or for the host if the block has finished. */
static void schedule(void) {
    cuda_host_fiber *next = NULL;
    if (ready_count > 0) {
        const thread *t = ready[--ready_count];
        make_current(t);
        next = t->fiber;
    } else if (started < thread_count) {
        next = idle_count > 0 ? idle[--idle_count] : cuda_host_fiber_create(run_threads);
    } else if (exited < thread_count) {
        report_deadlock();
    }
    if (next == running_fiber) return;
    running_fiber = next;
    cuda_host_fiber_switch(next);
}

static void run_threads(void) {
    for (;;) {
        while (started < thread_count) {
            thread *t = &threads[next_in(&start_order)];
            started++;
            t->fiber = running_fiber;
            t->state = READY;
            make_current(t);
            cuda_host_running.launch->kernel->body(cuda_host_running.launch->parameter);
            t->state = EXITED;
            exited++;
        }
        idle[idle_count++] = running_fiber;
        schedule();
    }
}

static void run_block(unsigned rank) {
    cuda_host_running.block = rank;
    blockIdx = unflatten(rank, gridDim);
    cuda_host_fill_with_nan(cuda_host_running.shared_memory,
                            cuda_host_running.launch->shared_bytes);
    cuda_host_order_new_block();
    start_order = random_permutation(thread_count);
    started = exited = 0;
    schedule();
}

void cuda_host_run(const cuda_host_launch *launch) {
    const uint64_t block_count = (uint64_t)launch->grid.x * launch->grid.y * launch->grid.z;
    void *shared_memory = cuda_host_allocate_uninitialised(launch->shared_bytes);
    if (!shared_memory || block_count > INT32_MAX)
        cuda_host_fault("%s: the launch is too large to emulate", launch->kernel->name);
    cuda_host_running =
        (struct cuda_host_running){.launch = launch,
                                   .parameter = (uintptr_t)launch->parameter,
                                   .parameter_bytes = launch->kernel->parameter_bytes,
                                   .shared_memory = shared_memory};
    gridDim = launch->grid;
    blockDim = launch->block;
    thread_count = blockDim.x * blockDim.y * blockDim.z;
    for (unsigned rank = 0; rank < thread_count; rank++)
        threads[rank].index = unflatten(rank, blockDim);
    cuda_host_expose_memory(true);
    permutation blocks = random_permutation((unsigned)block_count);
    for (unsigned i = 0; i < blocks.count; i++) run_block(next_in(&blocks));
    cuda_host_expose_memory(false);
    cuda_host_forget_accesses();
    cuda_host_running = (struct cuda_host_running){0};
    free(shared_memory);
}

void *cuda_host_shared_memory(void) {
    return cuda_host_running.shared_memory;
}

static thread *arrive(thread_state state, const char *location, double operand) {
    thread *t = &threads[cuda_host_running.thread];
    t->state = state;
    t->location = location;
    t->operand = operand;
    return t;
}

static void release(thread *t, double result) {
    t->state = READY;
    t->result = result;
    ready[ready_count++] = t;
}

static void release_block(void) {
    bool vote = false;
    for (unsigned rank = 0; rank < thread_count; rank++) vote |= threads[rank].operand != 0;
    permutation order = random_permutation(thread_count);
    for (unsigned i = 0; i < thread_count; i++) release(&threads[next_in(&order)], vote);
    at_barrier = 0;
    cuda_host_order_block();
}

bool cuda_host_barrier(const char *location, bool vote) {
    const thread *t = arrive(AT_BARRIER, location, vote);
    if (++at_barrier == thread_count && !blocking_thread(t)) release_block();
    schedule();
    return t->result != 0;
}

unsigned cuda_host_lane(void) {
    return cuda_host_running.thread % CUDA_HOST_WARP;
}

static void release_lanes(thread *warp, unsigned mask, thread_state operation) {
    unsigned ballot = 0;
    for (unsigned lane = 0; operation == AT_BALLOT && lane < CUDA_HOST_WARP; lane++)
        ballot |= (unsigned)(warp[lane].operand != 0) << lane;
    permutation order = random_permutation(CUDA_HOST_WARP);
    for (unsigned i = 0; i < CUDA_HOST_WARP; i++) {
        const unsigned lane = next_in(&order);
        if (!(mask >> lane & 1)) continue;
        release(&warp[lane],
                operation == AT_BALLOT ? ballot & mask : warp[warp[lane].source_lane].operand);
    }
    if (operation == AT_SYNCWARP) cuda_host_order_lanes(rank_of(warp), mask);
}

/* Waits for the lanes of the mask, and returns the caller's result. */
static double join_lanes(thread *t, unsigned mask, unsigned source_lane) {
    const unsigned lane = cuda_host_lane();
    if (!(mask >> lane & 1) || !(mask >> source_lane & 1))
        cuda_host_fault("%s: lane %u uses lane %u, with mask %#x", t->location, lane, source_lane,
                        mask);
    t->mask = mask;
    t->source_lane = source_lane;
    unsigned *waiting = &waiting_lanes[cuda_host_running.thread / CUDA_HOST_WARP];
    *waiting |= 1U << lane;
    if ((*waiting & mask) == mask && !blocking_thread(t)) {
        *waiting &= ~mask;
        release_lanes(t - lane, mask, t->state);
    }
    schedule();
    return t->result;
}

double cuda_host_shuffle(const char *location, unsigned mask, double value, unsigned lane) {
    return join_lanes(arrive(AT_SHUFFLE, location, value), mask,
                      lane < CUDA_HOST_WARP ? lane : cuda_host_lane());
}

unsigned cuda_host_ballot(const char *location, unsigned mask, bool vote) {
    return (unsigned)join_lanes(arrive(AT_BALLOT, location, vote), mask, cuda_host_lane());
}

void cuda_host_syncwarp(const char *location, unsigned mask) {
    (void)join_lanes(arrive(AT_SYNCWARP, location, 0), mask, cuda_host_lane());
}
