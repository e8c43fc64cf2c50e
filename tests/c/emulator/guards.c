/* The CUDA emulator detects the faults that it claims to. */
#include <cuda_runtime_api.h>

#include "support/harness.h"

#ifdef CUDA_HOST
#include <sys/wait.h>
#include <unistd.h>

#include <cuda_runtime.h>

#define THREADS 64
#define ALL_LANES 0xffffffffU

typedef struct {
    unsigned *out;
    enum { NEIGHBOURS, RACE, STALE, WARPS, EXIT_AT_BARRIER, TWO_BARRIERS, EXIT_AT_SHUFFLE } kind;
} probe_args;

static void read_neighbour(const probe_args *args) {
    unsigned *shared = cuda_host_shared_memory();
    if (args->kind != STALE) shared[threadIdx.x] = threadIdx.x;
    if (args->kind != RACE) __syncthreads();
    args->out[threadIdx.x] = shared[(threadIdx.x + THREADS - 1) % THREADS];
}

static void use_warps(const probe_args *args) {
    if (args->kind == EXIT_AT_SHUFFLE && threadIdx.x == 40) return;
    const unsigned below = __shfl_down_sync(ALL_LANES, threadIdx.x, 2);
    args->out[threadIdx.x] = below + __ballot_sync(ALL_LANES, threadIdx.x == 40);
}

static void probe_body(const probe_args *args) {
    if (args->kind <= STALE) {
        read_neighbour(args);
    } else if (args->kind == WARPS || args->kind == EXIT_AT_SHUFFLE) {
        use_warps(args);
    } else if (threadIdx.x != 40) {
        __syncthreads();
    } else if (args->kind == TWO_BARRIERS) {
        __syncthreads();
    }
}

CUDA_HOST_KERNEL(probe, THREADS, probe_args, probe_body(args))

static unsigned out[THREADS];

static cudaError_t launch(int kind, unsigned rows, unsigned threads, size_t shared_bytes) {
    void *parameters[] = {&(probe_args){out, kind}};
    return cudaLaunchKernel((const void *)probe, (dim3){1, rows, 1}, (dim3){threads, 1, 1},
                            parameters, shared_bytes, NULL);
}

static void run_probe(int kind) {
    ck_assert_int_eq(launch(kind, 1, THREADS, sizeof out), cudaSuccess);
}

static bool neighbours_are_right(int kind) {
    bool right = true;
    for (int run = 0; run < 8; run++) {
        run_probe(kind);
        for (unsigned i = 1; i < THREADS; i++) right &= out[i] == i - 1;
    }
    return right;
}

TEST(races_and_stale_shared_memory_change_results) {
    ck_assert(neighbours_are_right(NEIGHBOURS));
    ck_assert(!neighbours_are_right(RACE));
    ck_assert(!neighbours_are_right(STALE));
}

TEST(warps_shuffle_and_vote) {
    run_probe(WARPS);
    for (unsigned i = 0; i < THREADS; i++)
        ck_assert_uint_eq(out[i], (i % 32 < 30 ? i + 2 : i) + (i < 32 ? 0 : 1 << 8));
}

static void expect_fault(int kind, const char *words) {
    int ends[2], status = 0;
    ck_assert_int_eq(pipe(ends), 0);
    const pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGABRT, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        _exit((int)launch(kind, 1, THREADS, 0));
    }
    close(ends[1]);
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    char message[512] = "";
    ck_assert_int_gt(read(ends[0], message, sizeof message - 1), 0);
    close(ends[0]);
    EXPECT(WIFSIGNALED(status) && strstr(message, words), "the child said: %s", message);
}

TEST(divergence_is_a_fault) {
    expect_fault(EXIT_AT_BARRIER, "thread 40 has exited");
    expect_fault(TWO_BARRIERS, "thread 40 waits at");
    expect_fault(EXIT_AT_SHUFFLE, "thread 40 has exited");
}

TEST(launch_limits_are_checked) {
    ck_assert_int_eq(launch(WARPS, 0, THREADS, 0), cudaErrorInvalidConfiguration);
    ck_assert_int_eq(launch(WARPS, 65536, THREADS, 0), cudaErrorInvalidConfiguration);
    ck_assert_int_eq(launch(WARPS, 1, THREADS + 1, 0), cudaErrorInvalidValue);
    ck_assert_int_eq(launch(WARPS, 1, THREADS, 48 * 1024 + 1), cudaErrorInvalidValue);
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
#endif
