/* Kernels may use only device memory, and the host may not use it or free it under them. Each fault
 * is planted in the build that looks for it, and its correct twin runs in all of them. */
#include <stdlib.h>

#include "probe.h"

#if defined(__SANITIZE_ADDRESS__)
#define HAS_ASAN 1
#elif defined(__has_feature)
#define HAS_ASAN __has_feature(address_sanitizer)
#else
#define HAS_ASAN 0
#endif

static unsigned *device_word(unsigned value) {
    unsigned *word = NULL;
    ck_assert_int_eq(cudaMalloc((void **)&word, sizeof *word), cudaSuccess);
    ck_assert_int_eq(cudaMemcpy(word, &value, sizeof value, cudaMemcpyHostToDevice), cudaSuccess);
    return word;
}

static unsigned copy_of(const unsigned *word) {
    unsigned copy = 0;
    ck_assert_int_eq(cudaMemcpy(&copy, word, sizeof copy, cudaMemcpyDeviceToHost), cudaSuccess);
    return copy;
}

static void read_pointer(const probe_args *args) {
    if (threadIdx.x == 5) args->global[0] = *(const unsigned *)args->pointer;
}

TEST(a_host_pointer_in_a_kernel_is_a_fault) {
    static unsigned in_static;
    unsigned on_stack = 7, *on_heap = calloc(1, sizeof *on_heap), *on_device = device_word(7);
    ck_assert_uint_eq(run_probe((probe_args){.body = read_pointer, .pointer = on_device})[0], 7);
    const unsigned *const wrong[] = {&in_static, &on_stack, on_heap, on_device + 1};
    for (int i = 0; CUDA_HOST_WATCHER && i < LENGTH(wrong); i++)
        expect_probe_report((probe_args){.body = read_pointer, .pointer = wrong[i]},
                            "probe: host pointer.*thread 5 of block 0 reads .* not device memory");
    ck_assert_int_eq(cudaFree(on_device), cudaSuccess);
    free(on_heap);
}

static void write_shared_word(const probe_args *args) {
    if (threadIdx.x == 5) ((unsigned *)cuda_host_shared_memory())[args->variant] = 0;
}

TEST(an_access_past_shared_memory_is_a_fault) {
    run_probe((probe_args){.body = write_shared_word, .variant = WORDS - 1});
    if (CUDA_HOST_WATCHER || HAS_ASAN)
        expect_probe_report((probe_args){.body = write_shared_word, .variant = WORDS},
                            "probe: .*thread 5 of block 0");
}

static void read_on_the_host(probe_args args) {
    (void)*(volatile unsigned *)args.global;
}

static void write_on_the_host(probe_args args) {
    *(volatile unsigned *)args.global = 0;
}

TEST(the_host_reaches_device_memory_only_by_copies) {
    unsigned *word = device_word(7);
    const probe_args args = {.global = word};
    if (HAS_ASAN) expect_report(read_on_the_host, args, "the host reads device memory");
    ck_assert_uint_eq(copy_of(word), 7);
    run_probe((probe_args){.body = read_pointer, .pointer = word});
    if (HAS_ASAN) expect_report(write_on_the_host, args, "the host writes device memory");
    ck_assert_int_eq(cudaFree(word), cudaSuccess);
}

TEST(a_memset_runs_on_its_stream) {
    cudaStream_t stream = NULL;
    unsigned *word = device_word(7);
    ck_assert_int_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    ck_assert_int_eq(cudaMemsetAsync(word, 1, sizeof *word + 1, stream), cudaErrorInvalidValue);
    ck_assert_int_eq(cudaMemsetAsync(word, 1, sizeof *word, stream), cudaSuccess);
    ck_assert_uint_eq(copy_of(word), 7);
    ck_assert_int_eq(cudaStreamSynchronize(stream), cudaSuccess);
    ck_assert_uint_eq(copy_of(word), 0x01010101);
    ck_assert_int_eq(cudaStreamDestroy(stream), cudaSuccess);
    ck_assert_int_eq(cudaFree(word), cudaSuccess);
}

enum { ON_A_NEW_STREAM = 1, WAITS = 2, WAITS_FOR_ANOTHER_STREAM = 4 };

static void launch_and_free(probe_args args) {
    cudaStream_t created = NULL;
    ck_assert_int_eq(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking), cudaSuccess);
    cudaStream_t stream = args.variant & ON_A_NEW_STREAM ? created : NULL;
    args.global = device_word(7);
    ck_assert_int_eq(launch_probe(args, (dim3){1, 1, 1}, THREADS, 0, stream), cudaSuccess);
    if (args.variant & WAITS) cudaStreamSynchronize(stream);
    if (args.variant & WAITS_FOR_ANOTHER_STREAM) cudaStreamSynchronize(stream ? NULL : created);
    ck_assert_int_eq(cudaFree(args.global), cudaSuccess);
    ck_assert_int_eq(cudaStreamDestroy(created), cudaSuccess);
}

static void clear_word(const probe_args *args) {
    if (threadIdx.x == 0) args->global[0] = 0;
}

TEST(freeing_needs_a_wait_for_the_kernels_that_used_the_memory) {
    for (int how = 0; how <= (WAITS_FOR_ANOTHER_STREAM | ON_A_NEW_STREAM); how++) {
        const probe_args args = {.body = clear_word, .variant = how};
        if (how & WAITS) {
            launch_and_free(args);
        } else if (CUDA_HOST_WATCHER) {
            expect_report(launch_and_free, args, "probe: cudaFree of memory that this kernel");
        }
    }
}
