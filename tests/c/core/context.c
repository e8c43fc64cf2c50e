/* Contexts, devices and the choice of instruction set. */
#include <omp.h>
#include <stdlib.h>

#include "support/allocations.h"

TEST(threads_default_to_openmp) {
    EXPECT_OK(ff_context_set_threads(target.ctx, FF_MAX_THREADS));
    EXPECT_FAILURE(ff_context_set_threads(target.ctx, -1), FF_ERROR_ARGUMENT, "threads is -1");
    EXPECT_FAILURE(ff_context_set_threads(target.ctx, FF_MAX_THREADS + 1), FF_ERROR_ARGUMENT,
                   "threads is 1025");
    ck_assert_int_eq(ff_context_get_threads(target.ctx), FF_MAX_THREADS);
    EXPECT_OK(ff_context_set_threads(target.ctx, 0));
    ck_assert_int_eq(ff_context_get_threads(target.ctx), omp_get_max_threads());
    ck_assert_int_eq(ff_context_get_threads(NULL), omp_get_max_threads());
}

TEST(setters_need_a_context) {
    const ff_status statuses[] = {
        ff_context_create(NULL), ff_context_set_threads(NULL, 1), ff_context_set_stream(NULL, NULL),
        ff_context_set_deterministic(NULL, true), ff_context_set_allocator(NULL, kDLCPU, NULL)};
    for (int i = 0; i < LENGTH(statuses); i++)
        EXPECT_FAILURE(statuses[i], FF_ERROR_ARGUMENT, "ctx is NULL");
    ff_context_destroy(NULL);
}

TEST(creating_a_context_can_run_out_of_memory) {
    ff_context *ctx = target.ctx;
    track_malloc(0);
    const ff_status first = ff_context_create(&ctx);
    const bool cleared = !ctx;
    const ff_status second = ff_context_create(&ctx);
    ff_context_destroy(ctx);
    expect_all_released();
    EXPECT_FAILURE(first, FF_ERROR_MEMORY, "memory");
    EXPECT_OK(second);
    ck_assert(cleared);
}

static void *allocate_nothing(void *user, size_t bytes) {
    (void)user, (void)bytes;
    return NULL;
}

TEST(malformed_allocators_are_refused) {
    ff_allocator a = ff_allocator_make(NULL, NULL, NULL);
    EXPECT_FAILURE(ff_context_set_allocator(target.ctx, kDLCPU, &a), FF_ERROR_ARGUMENT,
                   "allocator.allocate");
    a.allocate = allocate_nothing;
    EXPECT_FAILURE(ff_context_set_allocator(target.ctx, kDLCUDA, &a), FF_ERROR_ARGUMENT,
                   "allocator.release");
    a.size = 0;
    EXPECT_FAILURE(ff_context_set_allocator(target.ctx, kDLCPU, &a), FF_ERROR_ARGUMENT,
                   "allocator.size");
    EXPECT_FAILURE(ff_context_set_allocator(target.ctx, kDLOpenCL, NULL), FF_ERROR_DEVICE, "kind");
}

TEST(devices_are_reported_as_they_are) {
    EXPECT_OK(ff_device_check((DLDevice){kDLCPU, 0}));
    EXPECT_FAILURE(ff_device_check((DLDevice){kDLOpenCL, 0}), FF_ERROR_DEVICE, "device");
    ck_assert_int_eq(ff_device_check((DLDevice){kDLCUDA, 0}),
                     has_cuda_device() ? FF_OK : FF_ERROR_NO_DEVICE);
}

static bool is_usable(const char *isa) {
    if (strcmp(isa, "scalar") == 0) return true;
    if (!strstr(ff_build_options(), isa)) return false;
#ifdef __x86_64__
    if (strcmp(isa, "avx2") == 0)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (strcmp(isa, "avx512") == 0)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw");
#endif
    return true;
}

/* Without this, the other tests could pass over an instruction set unnoticed. */
TEST(every_usable_instruction_set_can_be_chosen_and_the_best_is_the_default) {
    const char *best = NULL;
    for (int i = 0; i < LENGTH(isa_names); i++) {
        if (is_usable(isa_names[i])) {
            best = isa_names[i];
            EXPECT_OK(ff_set_isa(best));
        } else {
            EXPECT_FAILURE(ff_set_isa(isa_names[i]), FF_ERROR_NO_DEVICE, isa_names[i]);
        }
        ck_assert_str_eq(ff_get_isa(), best);
    }
    EXPECT_OK(ff_set_isa("scalar"));
    EXPECT_OK(ff_set_isa(NULL));
    ck_assert_str_eq(ff_get_isa(), best);
}

static ff_status choose_by_environment(const char *isa) {
    setenv("FF_ISA", isa, true);
    const ff_status status = ff_set_isa(NULL);
    unsetenv("FF_ISA");
    return status;
}

TEST(the_environment_can_force_an_instruction_set) {
    EXPECT_OK(choose_by_environment(""));
    EXPECT_OK(choose_by_environment("scalar"));
    EXPECT_FAILURE(choose_by_environment("mmx"), FF_ERROR_NO_DEVICE, "FF_ISA is \"mmx\"");
    ck_assert_str_eq(ff_get_isa(), "scalar");
}
