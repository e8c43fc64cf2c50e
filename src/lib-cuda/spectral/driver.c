/* The spectral inverse: runs cuFFT on chunks of lines that fit in cache, and launches the kernels.
 */
#include <cufft.h>

#include "kernels/spectral/transform.h"
#include "lib-cuda/runtime/backend.h"
#include "lib-cuda/runtime/workspace.h"
#include "lib/core/fft_plans.h"
#include "plan.h"

enum { ALIGNMENT = 256, ELEMENTS_PER_WARP = 1024 };

static const ff_kernel *const tables[] = {FF_SPECTRAL_VARIANTS(FF_LIST_TABLE, ff_spectral_kernels)};

static ff_status check(cufftResult result, const char *what) {
    if (result == CUFFT_SUCCESS) return FF_OK;
    return FF_FAIL(result == CUFFT_ALLOC_FAILED ? FF_ERROR_MEMORY : FF_ERROR_CUDA,
                   "cuFFT cannot %s: error %d", what, (int)result);
}

static void destroy(const ff_fft_plan *plan) {
    int previous = 0;
    const bool entered = ff_cuda_enter((int)plan->key.device, &previous) == FF_OK;
    (void)cudaDeviceSynchronize(); /* a transform may still be reading the plan's tables */
    (void)cufftDestroy(plan->handle.number);
    if (entered) ff_cuda_leave(previous);
}

/* A negative count in the key stands for interleaved lines. */
static ff_status find_plan(ff_context *ctx, ff_fft_plan **found, const ff_twiddle_args *args) {
    int device = 0;
    long long length = args->rows;
    FF_TRY(ff_cuda_check(cudaGetDevice(&device), "cannot find the current CUDA device"));
    FF_TRY(ff_fft_plan_find(ctx, found,
                            (ff_fft_key){device, args->job.real_bits, length,
                                         args->row_step == 1 ? args->count : -args->count}));
    ff_fft_plan *plan = *found;
    if (plan->destroy) return FF_OK;
    FF_TRY(check(cufftCreate(&plan->handle.number), "start"));
    cufftResult result = cufftSetAutoAllocation(plan->handle.number, 0);
    if (result == CUFFT_SUCCESS)
        result = cufftMakePlanMany64(plan->handle.number, 1, &length, &length, args->row_step,
                                     args->pair_step, &length, args->row_step, args->pair_step,
                                     args->job.real_bits == 32 ? CUFFT_C2C : CUFFT_Z2Z, args->count,
                                     &plan->work_bytes);
    if (result == CUFFT_SUCCESS) plan->destroy = destroy;
    if (result != CUFFT_SUCCESS) destroy(plan);
    return check(result, "make a plan");
}

static ff_status launch_twiddle(const ff_context *ctx, ff_twiddle_args args, bool is_after_fft) {
    args.is_after_fft = is_after_fft;
    if (is_after_fft) args.rows = args.job.size;
    args.count = ff_min(args.count, ff_transform_pairs(&args.job) - args.first);
    const ff_grid grid = {ff_ceil_div(args.count * args.rows, FF_BLOCK_THREADS), 1, 0};
    return ff_cuda_launch(ctx, tables[args.job.real_bits == 64][FF_TWIDDLE_KERNEL], grid, &args);
}

typedef struct {
    ff_twiddle_args args;
    ff_fft_plan *fft;
    size_t buffer_bytes; /* cuFFT's work area follows the buffer */
} transform_plan;

/* A second call for the same job finds the workspace and the FFT plan in place. */
static ff_status plan_transform(transform_plan *t, ff_context *ctx, const ff_transform_job *job) {
    const int64_t length = ff_fft_length(job->bound, job->size), pairs = ff_transform_pairs(job);
    const int64_t pair_bytes = 2 * length * (job->real_bits / 8);
    const int64_t chunks =
                      ff_ceil_div(pairs, ff_max(ff_cuda_backend()->cached_bytes / pair_bytes, 1)),
                  count = ff_ceil_div(pairs, chunks);
    const bool interleaves = job->step > 1 && count > 1;
    t->args = (ff_twiddle_args){
        *job, NULL, 0, count, length, interleaves ? 1 : length, interleaves ? count : 1, false};
    t->buffer_bytes = (size_t)ff_ceil_div(count * pair_bytes, ALIGNMENT) * ALIGNMENT;
    FF_TRY(find_plan(ctx, &t->fft, &t->args));
    return ff_cuda_reserve(ctx, ALIGNMENT + t->buffer_bytes + t->fft->work_bytes);
}

static ff_status reserve_transform(ff_context *ctx, const ff_transform_job *job) {
    transform_plan t;
    return plan_transform(&t, ctx, job);
}

static ff_status run_transform(ff_context *ctx, const ff_transform_job *job) {
    transform_plan t;
    FF_TRY(plan_transform(&t, ctx, job));
    ff_twiddle_args args = t.args;
    char *memory = ff_cuda_workspace_memory(ctx);
    args.buffer = memory += -(uintptr_t)memory % ALIGNMENT;
    const cufftHandle handle = t.fft->handle.number;
    FF_TRY(check(cufftSetStream(handle, ctx->stream), "use the stream"));
    FF_TRY(check(cufftSetWorkArea(handle, memory + t.buffer_bytes), "use the workspace"));
    for (; args.first < ff_transform_pairs(job); args.first += args.count) {
        FF_TRY(launch_twiddle(ctx, args, false));
        FF_TRY(check(job->real_bits == 32
                         ? cufftExecC2C(handle, args.buffer, args.buffer, CUFFT_FORWARD)
                         : cufftExecZ2Z(handle, args.buffer, args.buffer, CUFFT_FORWARD),
                     "transform"));
        FF_TRY(launch_twiddle(ctx, args, true));
    }
    return FF_OK;
}

static ff_status run_divide(ff_context *ctx, const ff_divide_job *job) {
    const ff_reg_job *reg = &job->reg;
    const ff_grid grid = {ff_ceil_div(ff_divide_rows(job), FF_BLOCK_WARPS),
                          ff_ceil_div(reg->axis[2].size, ELEMENTS_PER_WARP), 0};
    return ff_cuda_launch(ctx, tables[reg->real_bits == 64][FF_DIVIDE_KERNEL], grid, job);
}

const ff_spectral_driver ff_cuda_spectral = {
    .reserve_transform = reserve_transform, .transform = run_transform, .divide = run_divide};
