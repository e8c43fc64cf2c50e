/* resize: the public functions. */
#include "batch.h"
#include "lib/core/options.h"

enum { OUT, IN, ARGUMENTS };

static ff_status resample(ff_context *ctx, const DLTensor *out, const DLTensor *in,
                          const ff_resizing *resizing, bool transposes) {
    const int types = transposes ? 0 : FF_ANY_TYPE;
    ff_array array[ARGUMENTS];
    ff_resizing options;
    DLDevice device;
    FF_TRY(ff_array_from(&array[OUT], out, "out", FF_OUTPUT | types));
    FF_TRY(ff_array_from(&array[IN], in, transposes ? "values" : "field", FF_INPUT | types));
    FF_TRY(FF_COPY_OPTIONS(&options, resizing, shift));
    FF_TRY(ff_check_placement(array, ARGUMENTS, &device));

    const ff_resize_step step = {&array[OUT], &array[IN], &options, transposes};
    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    ff_batch_sum sum;
    if (transposes && array[IN].rank - 1 > options.ndim) {
        FF_TRY(ff_resize_check(&step));
        FF_TRY(ff_sum_long_batch(&call, &array[OUT], &array[IN], options.ndim, &sum));
    }
    int64_t small_tables[384];
    FF_SCOPED(ff_resize_plan_release)
    ff_resize_plan plan = {.tables = FF_INDICES_INLINE(small_tables)};
    FF_TRY(ff_resize_prepare(&plan, &call, &step));
    return ff_resize_run(&plan, &call);
}

ff_status ff_resize(ff_context *ctx, const DLTensor *out, const DLTensor *field,
                    const ff_resizing *resizing) {
    return resample(ctx, out, field, resizing, false);
}

ff_status ff_restrict(ff_context *ctx, const DLTensor *out, const DLTensor *values,
                      const ff_resizing *resizing) {
    return resample(ctx, out, values, resizing, true);
}
