/* ff_reg_kernel: the stencil's impulse response, computed on the host and written by the back end.
 */
#include "kernels/reg/stencils.h"
#include "lib/core/clear.h"
#include "plan.h"

/* The 5 x 5 x 5 neighbourhood of a voxel. */
typedef struct {
    double value[FF_REG_WIDTH][FF_REG_WIDTH][FF_REG_WIDTH];
} cube;

static ff_patch patch_of(const cube *field) {
    ff_patch p = {.has_values = true, .centre = &field->value[2][2][2]};
    for (ff_index k = 0; k < FF_REG_WIDTH; k++) {
        p.step[2][k] = k - 2;
        p.step[1][k] = p.step[2][k] * FF_REG_WIDTH;
        p.step[0][k] = p.step[1][k] * FF_REG_WIDTH;
    }
    return p;
}

/* The coefficient of channel `from` at this offset, along the job's axes, in output channel `to`.
 */
static double tap(const ff_reg_job *job, int64_t to, int64_t from, const int offset[3]) {
    const cube zeros = {0};
    cube impulse = zeros;
    impulse.value[2 + offset[0]][2 + offset[1]][2 + offset[2]] = 1;
    const ff_patch own = patch_of(&impulse);
    if (to == from) {
        const ff_reg_terms terms = ff_reg_channel_terms(job, to);
        return ff_reg_product(job->ndim, terms.radius, &terms, &own, 1);
    }
    ff_patch u[3];
    int along = 0;
    for (int d = 0; d < 3; d++) {
        u[d] = job->axis[d].component == from ? own : patch_of(&zeros);
        if (job->axis[d].component == to) along = d;
    }
    return job->elastic / 4 * ff_reg_cross(job->ndim, along, u, 1, 1);
}

static void list_taps(ff_sparse_job *taps, const ff_reg_job *job, int64_t to, int64_t from,
                      const int64_t stride[3]) {
    taps->count = 0;
    for (int i = 0; i < FF_REG_WIDTH * FF_REG_WIDTH * FF_REG_WIDTH; i++) {
        const int offset[3] = {i / 25 - 2, i / 5 % 5 - 2, i % 5 - 2};
        int64_t element = 0;
        for (int d = 0; d < 3; d++) element += (job->axis[d].size / 2 + offset[d]) * stride[d];
        const double value = tap(job, to, from, offset);
        if (value == 0) continue;
        taps->offset[taps->count] = element;
        taps->value[taps->count++] = job->mode == FF_MODE_SUBTRACT ? -value : value;
    }
}

static ff_status describe(ff_reg_job *job, int64_t stride[3], const ff_regulariser *reg,
                          const ff_array *out) {
    const int ndim = reg->ndim, trailing = reg->kind == FF_REG_FLOW ? 2 : 1;
    if (out->rank != ndim + trailing || (trailing == 2 && ff_size(out, 2) != ndim))
        return FF_FAIL(FF_ERROR_SHAPE, "out: shape is %s, expected %d spatial axes, then %s",
                       ff_shape_of(out).text, ndim,
                       trailing == 2 ? "(ndim, ndim)" : "the channels");
    FF_TRY(ff_reg_check_field(reg, out));
    *job = ff_reg_job_unsorted(reg, ff_size(out, 1), out->tensor->shape);
    for (int d = 0; d < 3; d++) {
        if (!ff_reg_has_axis(ndim, d)) continue;
        stride[d] = ff_stride(out, out->rank - job->axis[d].component);
        if (job->axis[d].size <= 2 * (int64_t)job->radius)
            return FF_FAIL(FF_ERROR_SHAPE,
                           "out: shape is %s, too small for a stencil that is %d wide",
                           ff_shape_of(out).text, 2 * job->radius + 1);
    }
    return FF_OK;
}

ff_status ff_reg_kernel(ff_context *ctx, const DLTensor *out, const ff_regulariser *reg) {
    ff_array array;
    ff_regulariser options;
    ff_reg_job job;
    int64_t stride[3] = {0};
    FF_TRY(ff_array_from(&array, out, "out", FF_OUTPUT));
    FF_TRY(ff_reg_read(&options, reg));
    FF_TRY(describe(&job, stride, &options, &array));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, array.device));
    if (job.mode == FF_MODE_SET) FF_TRY(ff_clear(&call, &array));
    const bool is_flow = job.kind == FF_REG_FLOW;
    for (int64_t from = 0; from < job.channels; from++) {
        for (int64_t row = 0; row < (is_flow ? job.ndim : 1); row++) {
            const int64_t entry = row * ff_stride(&array, 2) + from * ff_stride(&array, 1);
            ff_sparse_job taps = {.data = array.data + entry * (array.bits / 8),
                                  .real_bits = array.bits};
            list_taps(&taps, &job, is_flow ? row : from, from, stride);
            if (taps.count > 0) FF_TRY(FF_DRIVER(&call, reg)->add_sparse(call.ctx, &taps));
        }
    }
    return FF_OK;
}
