/* Each planted race is reported, and the same kernel passes with the right synchronisation. */
#include "probe.h"

/* The other builds do not look for races, and run only the correct kernels. */
static void expect_race(probe_args args, const char *pattern) {
    if (CUDA_HOST_WATCHER) expect_probe_report(args, pattern);
}

enum { NO_SYNC, SHUFFLE, BALLOT, SYNCWARP, SYNCTHREADS };

static void synchronise(int how) {
    if (how == SHUFFLE) (void)__shfl_xor_sync(ALL_LANES, 0, 1);
    if (how == BALLOT) (void)__ballot_sync(ALL_LANES, 1);
    if (how == SYNCWARP) __syncwarp();
    if (how == SYNCTHREADS) __syncthreads();
}

/* Thread 3 sends 7 to the reader, which stores it in the first global word. */
static void send(const probe_args *args, unsigned *mailbox, unsigned reader) {
    if (threadIdx.x == 3) *mailbox = 7;
    synchronise(args->variant);
    if (threadIdx.x == reader) args->global[0] = *mailbox;
}

static void send_within_a_warp(const probe_args *args) {
    send(args, (unsigned *)cuda_host_shared_memory() + 2, 5);
}

static void send_between_warps(const probe_args *args) {
    send(args, &args->global[1], 40);
}

TEST(lanes_need_a_syncwarp_and_warps_need_a_barrier) {
    for (int how = NO_SYNC; how <= SYNCTHREADS; how++) {
        const probe_args lanes = {.body = send_within_a_warp, .variant = how};
        const probe_args warps = {.body = send_between_warps, .variant = how};
        if (how >= SYNCWARP) {
            ck_assert_uint_eq(run_probe(lanes)[0], 7);
        } else {
            expect_race(lanes, "probe: race within a block in shared memory, at offset 0x8: "
                               "(write by thread 3.*read by thread 5|"
                               "read by thread 5.*write by thread 3) of block 0");
        }
        if (how == SYNCTHREADS) {
            ck_assert_uint_eq(run_probe(warps)[0], 7);
        } else {
            expect_race(warps, "probe: race within a block in global memory.*read by thread 40 ");
        }
    }
}

/* Lane 0 meets lane 1, and lane 2 meets the lane that `variant` names: 1 passes the value on. */
static void relay(const probe_args *args) {
    const unsigned lane = threadIdx.x, go_between = (unsigned)args->variant;
    if (lane == 0) args->global[1] = 7;
    if (lane <= 1) __syncwarp(3);
    if (lane == 2 || lane == go_between) __syncwarp(4 | 1U << go_between);
    if (lane == 2) args->global[0] = args->global[1];
}

TEST(a_syncwarp_orders_only_its_lanes_and_does_so_transitively) {
    ck_assert_uint_eq(run_probe((probe_args){.body = relay, .variant = 1})[0], 7);
    expect_race((probe_args){.body = relay, .variant = 3}, "within a block.*read by thread 2 ");
}

/* The first warp and thread 40 read a word, which thread 0 then overwrites. */
static void overwrite(const probe_args *args) {
    unsigned *shared = cuda_host_shared_memory();
    if (threadIdx.x == 0) *shared = 7;
    __syncthreads();
    if (threadIdx.x < 32 || threadIdx.x == 40) atomicAdd(args->global, *shared);
    synchronise(args->variant);
    if (threadIdx.x == 0) *shared = 0;
}

TEST(a_write_must_follow_every_earlier_read) {
    const probe_args correct = {.body = overwrite, .variant = SYNCTHREADS, .blocks = 2};
    for (int run = 0; run < 4; run++) { /* in different orders */
        ck_assert_uint_eq(run_probe(correct)[0], 2 * 33 * 7);
        expect_race((probe_args){.body = overwrite, .variant = SYNCWARP}, "read by thread 40 ");
    }
}

enum { ATOMIC, POLLED, PLAIN, VOLATILE, READ_PLAINLY, SAME_VALUE };

/* Thread 9 of each block counts itself. No barrier can order that. */
static void count_blocks(const probe_args *args) {
    unsigned *count = args->global, *own = &args->global[1 + blockIdx.x];
    __syncthreads();
    if (threadIdx.x != 9) return;
    switch (args->variant) {
    case PLAIN: *count += 1; return;
    case VOLATILE: *(volatile unsigned *)count += 1; return;
    case SAME_VALUE: *count = 1; return;
    case POLLED: *own = *(volatile unsigned *)count; break;
    case READ_PLAINLY: *own = *count; break;
    }
    atomicAdd(count, 1);
}

TEST(blocks_share_a_word_only_through_atomics) {
    for (int how = ATOMIC; how <= SAME_VALUE; how++) {
        const probe_args args = {.body = count_blocks, .variant = how, .blocks = 2};
        if (how <= POLLED) {
            ck_assert_uint_eq(run_probe(args)[0], 2);
        } else {
            expect_race(args, "probe: race between blocks in global memory.*"
                              "thread 9 of block (0.*thread 9 of block 1|1.*thread 9 of block 0)");
        }
    }
}

/* Thread 0 writes a float4, and the others write a byte each, starting at the byte `variant`. */
static void write_mixed_widths(const probe_args *args) {
    if (threadIdx.x == 0) {
        *(float4 *)args->global = (float4){0, 0, 0, 0};
    } else {
        ((unsigned char *)args->global)[args->variant + threadIdx.x - 1] = 1;
    }
}

TEST(accesses_race_only_if_their_bytes_overlap) {
    const probe_args apart = {.body = write_mixed_widths, .variant = sizeof(float4)};
    const probe_args overlapping = {.body = write_mixed_widths, .variant = sizeof(float4) - 1};
    for (int run = 0; run < 4; run++) { /* in different orders */
        ck_assert_uint_eq(run_probe(apart)[4], 0x01010101);
        expect_race(overlapping, "write by thread (0 .*write by thread 1|1 .*write by thread 0) ");
    }
}
