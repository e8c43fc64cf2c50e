/* The emulator rounds as a GPU does. */
#include <float.h>

#include "probe.h"

#if defined(CUDA_HOST_FUSES) && defined(__OPTIMIZE__)
#define FUSES true
#else
#define FUSES false
#endif

enum { FUSIBLE, SEPARATE, ATOMIC };

/* x * x is 1 + 2^-11 + 2^-24, whose last term is lost if the product is rounded. */
static void subtract_from_a_square(const probe_args *args) {
    if (threadIdx.x != 0) return;
    const volatile float unknown = 1 + 0x1p-12F;
    const float rounded_square = 1 + 0x1p-11F;
    float *out = (float *)args->global, x = unknown;
    out[FUSIBLE] = x * x - rounded_square;
    x = unknown;
    out[SEPARATE] = __fmul_rn(x, x) - rounded_square;
    x = unknown;
    out[ATOMIC] = -rounded_square;
    atomicAdd(&out[ATOMIC], x * x);
}

TEST(products_are_fused_only_where_nvcc_may_fuse_them) {
    const float *out = (const float *)run_probe((probe_args){.body = subtract_from_a_square});
    ck_assert_float_eq(out[FUSIBLE], FUSES ? 0x1p-24F : 0);
    ck_assert_float_eq(out[SEPARATE], 0);
    ck_assert_float_eq(out[ATOMIC], 0);
}

enum { SUBNORMAL_OPERAND, SUBNORMAL_SUM, NORMAL_SUM, IN_SHARED_MEMORY };

static float atomic_sum(float *word, float a, float b) {
    *word = a;
    atomicAdd(word, b);
    return *word;
}

static void add_tiny_numbers(const probe_args *args) {
    if (threadIdx.x != 0) return;
    float *out = (float *)args->global;
    atomic_sum(&out[SUBNORMAL_OPERAND], FLT_MIN, FLT_MIN / 2);
    atomic_sum(&out[SUBNORMAL_SUM], 1.5F * FLT_MIN, -FLT_MIN);
    atomic_sum(&out[NORMAL_SUM], FLT_MIN, FLT_MIN);
    out[IN_SHARED_MEMORY] = atomic_sum(cuda_host_shared_memory(), 0, FLT_MIN / 2);
}

TEST(float_atomics_flush_subnormals_in_global_memory) {
    const float *out = (const float *)run_probe((probe_args){.body = add_tiny_numbers});
    ck_assert_float_eq(out[SUBNORMAL_OPERAND], FLT_MIN);
    ck_assert_float_eq(out[SUBNORMAL_SUM], 0);
    ck_assert_float_eq(out[NORMAL_SUM], 2 * FLT_MIN);
    ck_assert_float_eq(out[IN_SHARED_MEMORY], FLT_MIN / 2);
}
