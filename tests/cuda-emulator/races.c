/* Data races: two accesses to one byte by different threads, which conflict and are not ordered.
 *
 * Time advances at each event that orders accesses. An access precedes those of its own thread,
 * those of its block after a later __syncthreads, and those of the lanes that later __syncwarp
 * calls link it to, which vector clocks track. Nothing orders the blocks of a launch. */
#include <inttypes.h>
#include <string.h>

#include "emulator.h"

typedef struct cuda_host_access access;

static const char *const kind_names[] = {"read", "write", "volatile read", "atomic update"};

/* A volatile read may poll a word that others update atomically. */
static const bool conflicts[CUDA_HOST_ACCESS_KINDS][CUDA_HOST_ACCESS_KINDS] = {
    [CUDA_HOST_READ] = {[CUDA_HOST_WRITE] = true, [CUDA_HOST_ATOMIC_UPDATE] = true},
    [CUDA_HOST_WRITE] = {true, true, true, true},
    [CUDA_HOST_VOLATILE_READ] = {[CUDA_HOST_WRITE] = true},
    [CUDA_HOST_ATOMIC_UPDATE] = {[CUDA_HOST_READ] = true, [CUDA_HOST_WRITE] = true}};

static uint32_t now, block_start, last_barrier;

/* A thread's accesses follow those that a lane of its warp made before this time. */
static uint32_t clocks[CUDA_HOST_MAX_THREADS][CUDA_HOST_WARP];

static uint32_t tick(void) {
    if (++now == 0) cuda_host_fault("too many barriers for one process");
    return now;
}

void cuda_host_order_new_block(void) {
    block_start = last_barrier = tick();
}

void cuda_host_order_block(void) {
    last_barrier = tick();
}

void cuda_host_order_lanes(unsigned first_thread, unsigned mask) {
    uint32_t(*warp)[CUDA_HOST_WARP] = &clocks[first_thread], joined[CUDA_HOST_WARP] = {0};
    tick();
    for (unsigned lane = 0; lane < CUDA_HOST_WARP; lane++) {
        if (!(mask >> lane & 1)) continue;
        for (unsigned i = 0; i < CUDA_HOST_WARP; i++)
            joined[i] = warp[lane][i] > joined[i] ? warp[lane][i] : joined[i];
        joined[lane] = now;
    }
    for (unsigned lane = 0; lane < CUDA_HOST_WARP; lane++)
        if (mask >> lane & 1) memcpy(warp[lane], joined, sizeof joined);
}

static bool share_a_warp(unsigned thread, unsigned other) {
    return thread / CUDA_HOST_WARP == other / CUDA_HOST_WARP;
}

/* Whether an access is ordered before whatever the running thread does next. */
static inline bool precedes(access a, bool is_shared) {
    const unsigned thread = cuda_host_running.thread;
    if (a.time < block_start) return a.time == 0 || is_shared;
    return a.time < last_barrier || a.thread == thread ||
           (share_a_warp(a.thread, thread) && a.time < clocks[thread][a.thread % CUDA_HOST_WARP]);
}

__attribute__((noreturn)) static void report(access earlier, cuda_host_access_kind earlier_kind,
                                             cuda_host_access_kind kind, uintptr_t address,
                                             bool is_shared) {
    const struct cuda_host_running *r = &cuda_host_running;
    cuda_host_fault(
        "%s: race %s in %s memory, at %s%#" PRIxPTR
        ": %s by thread %u of block %u, and %s by thread %u of block %u",
        r->launch->kernel->name, earlier.time < block_start ? "between blocks" : "within a block",
        is_shared ? "shared" : "global", is_shared ? "offset " : "",
        address - (is_shared ? (uintptr_t)r->shared_memory : 0), kind_names[earlier_kind],
        (unsigned)earlier.thread, (unsigned)earlier.block, kind_names[kind], r->thread, r->block);
}

/* Two unordered accesses stand for any number, since a thread cannot have made both. They are from
 * different warps if possible, so that a __syncwarp cannot order both. */
static void remember(cuda_host_history *history, bool is_shared) {
    const access latest = {now, cuda_host_running.block, cuda_host_running.thread};
    access *kept = history->access;
    if (precedes(kept[0], is_shared)) {
        kept[0] = latest;
    } else if (precedes(kept[1], is_shared) || share_a_warp(kept[0].thread, kept[1].thread)) {
        kept[1] = latest;
    }
}

void cuda_host_check_race(cuda_host_history *const *histories, size_t index,
                          cuda_host_access_kind kind, uintptr_t address, bool is_shared) {
    for (cuda_host_access_kind other = 0; other < CUDA_HOST_ACCESS_KINDS; other++) {
        if (!histories[other] || !conflicts[kind][other]) continue;
        for (int i = 0; i < 2; i++) {
            const access earlier = histories[other][index].access[i];
            if (!precedes(earlier, is_shared)) report(earlier, other, kind, address, is_shared);
        }
    }
    remember(&histories[kind][index], is_shared);
}
