/* Runs a launch: one block at a time, and one thread at a time until it has to wait.
 *
 * A fiber runs thread after thread until one of them waits, and then belongs to that thread. So a
 * kernel that never waits costs one context switch a block. Blocks and threads run in a new random
 * order every time, so a missing barrier, or a sum that depends on the order, changes the
 * result. */
#include <stdlib.h>

#include "emulator.h"

typedef enum { READY, AT_BARRIER, IN_WARP_OPERATION, EXITED } thread_state;

typedef struct {
    thread_state state;
    dim3 index;
    cuda_host_fiber *fiber;
    const char *location; /* where it waits */
    unsigned mask;
    double value;
} thread;

/* A permutation of [0, count). */
typedef struct {
    uint64_t count, start, stride;
} permutation;

dim3 threadIdx, blockIdx, blockDim, gridDim;

static const cuda_host_launch *launch;
static void *shared_memory;
static thread threads[CUDA_HOST_MAX_THREADS], *current;
static double
    exchanged[CUDA_HOST_MAX_THREADS]; /* each lane's operand in its warp's last operation */
static bool barrier_vote;             /* the result of the last barrier */
static permutation order;
static unsigned started, exited;
static cuda_host_fiber *idle[CUDA_HOST_MAX_THREADS], *running;
static int idle_count;

static permutation random_permutation(uint64_t count) {
    static const uint64_t primes[] = {2147483647, 1000003, 998244353};
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    if (count == 0) cuda_host_fault("an empty launch got past its checks");
    const uint64_t choice = (state >> 20) % 5;
    uint64_t stride = choice == 3 ? 1 : choice == 4 ? count - 1 : primes[choice] % count;
    if (choice < 3 && count % primes[choice] == 0) stride = 1;
    return (permutation){count, (state >> 33) % count, stride};
}

static uint64_t permuted(const permutation *s, uint64_t i) {
    return (s->start + i * s->stride) % s->count;
}

static dim3 unflatten(uint64_t rank, dim3 size) {
    return (dim3){(unsigned)(rank % size.x), (unsigned)(rank / size.x % size.y),
                  (unsigned)(rank / size.x / size.y)};
}

static void make_current(thread *t) {
    current = t;
    threadIdx = t->index;
}

static void run_threads(void) {
    cuda_host_fiber *const self = running;
    for (;;) {
        while (started < order.count) {
            thread *t = &threads[permuted(&order, started++)];
            t->fiber = self;
            t->state = READY;
            make_current(t);
            launch->kernel->body(launch->parameter);
            t->state = EXITED;
            exited++;
        }
        idle[idle_count++] = self;
        cuda_host_fiber_suspend(self);
    }
}

static void wait_at(const char *location, thread_state state) {
    current->state = state;
    current->location = location;
    cuda_host_fiber_suspend(current->fiber);
}

__attribute__((noreturn)) static void diverged(const thread *waiting, const thread *other) {
    cuda_host_fault("%s: thread %d waits at %s, but thread %d %s%s", launch->kernel->name,
                    (int)(waiting - threads), waiting->location, (int)(other - threads),
                    other->state == EXITED ? "has exited" : "waits at ",
                    other->state == EXITED ? "" : other->location);
}

/* A thread that has not reached the same barrier or warp operation as `waiting`, or NULL. */
static const thread *blocking_thread(const thread *waiting) {
    const bool in_warp = waiting->state == IN_WARP_OPERATION;
    const int first = in_warp ? (int)(waiting - threads) / CUDA_HOST_WARP * CUDA_HOST_WARP : 0;
    for (int i = 0; i < (in_warp ? CUDA_HOST_WARP : (int)order.count); i++) {
        const thread *other = &threads[first + i];
        if (in_warp && !(waiting->mask >> i & 1)) continue;
        if (other->state != waiting->state || other->location != waiting->location ||
            (in_warp && other->mask != waiting->mask))
            return other;
    }
    return NULL;
}

static bool release_warps(void) {
    bool released = false;
    for (unsigned rank = 0; rank < order.count; rank++) {
        if (threads[rank].state != IN_WARP_OPERATION || blocking_thread(&threads[rank])) continue;
        const unsigned first = rank - rank % CUDA_HOST_WARP, mask = threads[rank].mask;
        for (unsigned lane = 0; lane < CUDA_HOST_WARP; lane++) {
            if (!(mask >> lane & 1)) continue;
            exchanged[first + lane] = threads[first + lane].value;
            threads[first + lane].state = READY;
        }
        released = true;
    }
    return released;
}

/* When no warp can proceed, every thread must be at the same barrier. */
static void release_barrier(void) {
    const thread *waiting = threads;
    while (waiting->state == EXITED) waiting++;
    if (blocking_thread(waiting)) diverged(waiting, blocking_thread(waiting));
    barrier_vote = false;
    for (unsigned rank = 0; rank < order.count; rank++) {
        barrier_vote |= threads[rank].value != 0;
        threads[rank].state = READY;
    }
}

static void run_block(unsigned thread_count) {
    cuda_host_poison(shared_memory, launch->shared_bytes);
    order = random_permutation(thread_count);
    started = exited = 0;
    while (started < thread_count) {
        running = idle_count > 0 ? idle[--idle_count] : cuda_host_fiber_create(run_threads);
        cuda_host_fiber_resume(running);
    }
    while (exited < thread_count) {
        if (!release_warps()) release_barrier();
        order = random_permutation(thread_count);
        for (unsigned i = 0; i < thread_count; i++) {
            thread *t = &threads[permuted(&order, i)];
            if (t->state != READY) continue;
            make_current(t);
            cuda_host_fiber_resume(t->fiber);
        }
    }
}

void cuda_host_run(const cuda_host_launch *next) {
    launch = next;
    gridDim = launch->grid;
    blockDim = launch->block;
    const unsigned thread_count = blockDim.x * blockDim.y * blockDim.z;
    for (unsigned rank = 0; rank < thread_count; rank++)
        threads[rank].index = unflatten(rank, blockDim);
    shared_memory = cuda_host_allocate(launch->shared_bytes);
    const permutation blocks = random_permutation((uint64_t)gridDim.x * gridDim.y * gridDim.z);
    for (uint64_t i = 0; i < blocks.count; i++) {
        blockIdx = unflatten(permuted(&blocks, i), gridDim);
        run_block(thread_count);
    }
    free(shared_memory);
}

void *cuda_host_shared_memory(void) {
    return shared_memory;
}

bool cuda_host_barrier(const char *location, bool vote) {
    current->value = vote;
    wait_at(location, AT_BARRIER);
    return barrier_vote;
}

unsigned cuda_host_lane(void) {
    return (unsigned)(current - threads) % CUDA_HOST_WARP;
}

/* Waits for the lanes of the mask, and returns each one's value. */
static const double *exchange(const char *location, unsigned mask, double value, unsigned source) {
    if (!(mask >> cuda_host_lane() & 1) || !(mask >> source & 1))
        cuda_host_fault("%s: lane %u uses lane %u, with mask %#x", location, cuda_host_lane(),
                        source, mask);
    current->mask = mask;
    current->value = value;
    wait_at(location, IN_WARP_OPERATION);
    return &exchanged[current - threads - cuda_host_lane()];
}

double cuda_host_shuffle(const char *location, unsigned mask, double value, unsigned lane) {
    const unsigned source = lane < CUDA_HOST_WARP ? lane : cuda_host_lane();
    return exchange(location, mask, value, source)[source];
}

unsigned cuda_host_ballot(const char *location, unsigned mask, bool vote) {
    const double *votes = exchange(location, mask, vote, cuda_host_lane());
    unsigned ballot = 0;
    for (unsigned lane = 0; lane < CUDA_HOST_WARP; lane++)
        ballot |= (votes[lane] != 0U) * (1U << lane);
    return ballot & mask;
}
