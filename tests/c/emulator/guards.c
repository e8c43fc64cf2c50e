/* The emulator's barriers and warp operations, and its checks of launches and captures. */
#include "probe.h"

enum { CORRECT, EXIT_EARLY, TWO_BARRIERS };

static void copy_shared_memory(const probe_args *args) {
    args->global[threadIdx.x] = ((unsigned *)cuda_host_shared_memory())[threadIdx.x];
}

TEST(shared_memory_starts_as_nan) {
    const unsigned *out = run_probe((probe_args){.body = copy_shared_memory});
    for (int i = 0; i < THREADS; i++) ck_assert(isnan(__int_as_float((int)out[i])));
}

static void take_a_ticket(const probe_args *args) {
    if (args->variant) __syncthreads();
    args->global[1 + threadIdx.x] = atomicAdd(args->global, 1);
}

TEST(threads_run_in_a_changing_order) {
    for (int after_barrier = 0; after_barrier < 2; after_barrier++) {
        const probe_args args = {.body = take_a_ticket, .variant = after_barrier};
        const unsigned first = run_probe(args)[1];
        bool changed = false;
        for (int run = 0; run < 8; run++) changed |= run_probe(args)[1] != first;
        ck_assert(changed);
    }
}

static void use_warps(const probe_args *args) {
    if (args->variant == EXIT_EARLY && threadIdx.x == 40) return;
    const unsigned below = __shfl_down_sync(ALL_LANES, threadIdx.x, 2);
    args->global[threadIdx.x] = below + __ballot_sync(ALL_LANES, threadIdx.x == 40);
}

TEST(warps_shuffle_and_vote) {
    const unsigned *out = run_probe((probe_args){.body = use_warps});
    for (unsigned i = 0; i < THREADS; i++)
        ck_assert_uint_eq(out[i], (i % 32 < 30 ? i + 2 : i) + (i < 32 ? 0 : 1 << 8));
}

static void diverge(const probe_args *args) {
    if (threadIdx.x != 40) {
        __syncthreads();
    } else if (args->variant == TWO_BARRIERS) {
        __syncthreads();
    }
}

TEST(divergence_is_a_fault) {
    expect_probe_report((probe_args){.body = diverge, .variant = EXIT_EARLY},
                        "probe: .* thread 40 has exited");
    expect_probe_report((probe_args){.body = diverge, .variant = TWO_BARRIERS},
                        "probe: .* thread 40 waits at");
    expect_probe_report((probe_args){.body = use_warps, .variant = EXIT_EARLY},
                        "probe: .* thread 40 has exited");
}

static cudaError_t launch(unsigned rows, unsigned threads, size_t shared_bytes) {
    return launch_probe((probe_args){0}, (dim3){1, rows, 1}, threads, shared_bytes, NULL);
}

TEST(launch_limits_are_checked) {
    ck_assert_int_eq(launch(0, THREADS, 0), cudaErrorInvalidConfiguration);
    ck_assert_int_eq(launch(65536, THREADS, 0), cudaErrorInvalidConfiguration);
    ck_assert_int_eq(launch(1, THREADS + 1, 0), cudaErrorInvalidValue);
    ck_assert_int_eq(launch(1, THREADS, 48 * 1024 + 1), cudaErrorInvalidValue);
}

TEST(allocating_or_waiting_breaks_a_capture) {
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    void *memory = NULL;
    ck_assert_int_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    for (int waits = 0; waits < 2; waits++) {
        ck_assert_int_eq(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
        ck_assert_int_eq(waits ? cudaDeviceSynchronize() : cudaMalloc(&memory, 1),
                         cudaErrorStreamCaptureUnsupported);
        ck_assert_int_eq(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
    }
    ck_assert_int_eq(cudaStreamDestroy(stream), cudaSuccess);
}
