/* warp: the public functions that resample an image through a chain. */
#include "plan.h"

struct ff_warper {
    ff_context context; /* whose scratch holds the plan's arrays */
    ff_warp_plan plan;
};

ff_status ff_warp(ff_context *ctx, const DLTensor *out, const DLTensor *image,
                  const ff_chain *chain, const ff_warping *warping, ff_chain_report *report) {
    ff_array target, source;
    ff_chain checked;
    DLDevice device;
    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_SCOPED(ff_warp_plan_release) ff_warp_plan plan = {0};
    FF_TRY(ff_array_from(&target, out, "out", FF_OUTPUT | FF_ANY_TYPE));
    FF_TRY(ff_array_from(&source, image, "image", FF_INPUT | FF_ANY_TYPE));
    FF_TRY(ff_chain_check(&checked, chain, &target, &device));
    FF_TRY(ff_warp_check(&plan, &source, checked.ndim, warping));
    FF_TRY(ff_warp_check_out(&plan, &target));

    FF_TRY(ff_call_begin(&call, ctx, device));
    FF_TRY(ff_call_will_wait(&call, "ff_warp"));
    ff_call_pin_threads(&call);
    FF_TRY(ff_warp_prepare(&plan, &call, &checked, target.count));
    return ff_warp_run(&plan, &call, &target, (const int64_t[FF_MAX_DIM]){0}, report);
}

static void destroy_unless_taken(ff_warper **warper) {
    ff_warper_destroy(*warper);
}

static ff_status allocate_warper(ff_warper **warper, const ff_context *ctx) {
    ff_context settings = {.threads = ff_context_get_threads(ctx)};
    if (ctx) {
        settings.stream = ctx->stream;
        settings.host_allocator = ctx->host_allocator;
        settings.cuda_allocator = ctx->cuda_allocator;
    }
    void *memory = NULL;
    FF_TRY(ff_host_allocate(&settings, &memory, sizeof **warper));
    *warper = memory;
    **warper = (ff_warper){.context = settings};
    return FF_OK;
}

ff_status ff_warper_create(ff_context *ctx, ff_warper **warper, const DLTensor *image,
                           const ff_chain *chain, const ff_warping *warping) {
    if (!warper) return FF_FAIL(FF_ERROR_ARGUMENT, "warper is NULL");
    *warper = NULL;
    ff_array source;
    ff_chain checked;
    DLDevice device;
    FF_TRY(ff_array_from(&source, image, "image", FF_INPUT | FF_ANY_TYPE));
    FF_TRY(ff_chain_check(&checked, chain, &source, &device));
    FF_SCOPED(destroy_unless_taken) ff_warper *made = NULL;
    FF_TRY(allocate_warper(&made, ctx));
    FF_TRY(ff_warp_check(&made->plan, &source, checked.ndim, warping));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, &made->context, device));
    FF_TRY(ff_call_will_wait(&call, "ff_warper_create"));
    FF_TRY(ff_warp_prepare(&made->plan, &call, &checked, FF_MAX_ELEMENTS));
    FF_SWAP(*warper, made);
    return FF_OK;
}

ff_status ff_warper_run(ff_warper *warper, const DLTensor *out, const int64_t *first,
                        ff_chain_report *report) {
    if (!warper || !first)
        return FF_FAIL(FF_ERROR_ARGUMENT, "%s is NULL", warper ? "first" : "warper");
    for (int d = 0; d < warper->plan.chain.ndim; d++)
        if (first[d] < 0 || first[d] > FF_MAX_ELEMENTS)
            return FF_FAIL(FF_ERROR_ARGUMENT, "first[%d] is %" PRId64 ", expected 0 to 2^48", d,
                           first[d]);
    ff_array target;
    FF_TRY(ff_array_from(&target, out, "out", FF_OUTPUT | FF_ANY_TYPE));
    FF_TRY(ff_warp_check_out(&warper->plan, &target));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, &warper->context, target.device));
    FF_TRY(ff_call_will_wait(&call, "ff_warper_run"));
    return ff_warp_run(&warper->plan, &call, &target, first, report);
}

void ff_warper_destroy(ff_warper *warper) {
    if (!warper) return;
    ff_warp_plan_release(&warper->plan);
    ff_context_release_workspace(&warper->context);
    ff_context settings = warper->context;
    ff_host_release(&settings, warper);
}
