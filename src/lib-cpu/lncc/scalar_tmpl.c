/* LNCC: the scalar reference. It takes a whole image one axis at a time, always counts the voxels
 * of a box, and transposes the box sums by scattering. */
#include "kernels/lncc/box.h"
#include "scans.h"

typedef union {
    ff_moments moments;
    ff_coefficients of[2];
} cell;

static int64_t voxels_of(const ff_lncc_job *job) {
    return job->pair.size[0] * job->pair.size[1] * job->pair.size[2];
}

static int64_t scratch_bytes(const ff_lncc_plan *plan) {
    return 2 * voxels_of(&plan->job) * (int64_t)sizeof(cell);
}

static void locate(const ff_lncc_job *job, int64_t i, int64_t at[3]) {
    const int64_t *size = job->pair.size;
    at[0] = i / size[2] / size[1], at[1] = i / size[2] % size[1], at[2] = i % size[2];
}

static ff_moments voxel_at(const ff_lncc_job *job, const ff_lncc_image *image,
                           const ff_lncc_constants *c, const int64_t at[3]) {
    return ff_tame_voxel(ff_normalise(c, 0, *ff_lncc_voxel(&job->pair.a, image, at)),
                         ff_normalise(c, 1, *ff_lncc_voxel(&job->pair.b, image, at)));
}

/* Axes after d have been summed, so a cell beyond a zero boundary holds that many zeros. */
static void sum_moments(const ff_lncc_job *job, const ff_lncc_constants *c, int d, cell *out,
                        const cell *in) {
    int64_t stride = 1, zeros = 1;
    for (int inner = d + 1; inner < 3; inner++) {
        stride *= job->pair.size[inner];
        zeros *= 2 * job->radius[inner] + 1;
    }
    for (int64_t i = 0; i < voxels_of(job); i++) {
        const int64_t at = i / stride % job->pair.size[d];
        out[i].moments = ff_no_moments();
        for (int tap = -job->radius[d]; tap <= job->radius[d]; tap++) {
            const ff_folded from = ff_fold(job->bound[d], at + tap, job->pair.size[d]);
            ff_moments m = in[i + (from.index - at) * stride].moments;
            for (int side = 0; side < 2; side++) m.mean[side] *= (ff_real)from.sign;
            if (from.sign == 0) m = ff_moments_of(c->offset[0], c->offset[1], (ff_real)zeros);
            out[i].moments = ff_merge_counted(out[i].moments, m);
        }
    }
}

static void scatter_coefficients(const ff_lncc_job *job, int d, cell *out, const cell *in) {
    int64_t stride = 1;
    for (int inner = d + 1; inner < 3; inner++) stride *= job->pair.size[inner];
    memset(out, 0, (size_t)voxels_of(job) * sizeof *out);
    for (int64_t i = 0; i < voxels_of(job); i++) {
        const int64_t at = i / stride % job->pair.size[d];
        for (int tap = -job->radius[d]; tap <= job->radius[d]; tap++) {
            const ff_folded to = ff_fold(job->bound[d], at + tap, job->pair.size[d]);
            ff_coefficients *sum = out[i + (to.index - at) * stride].of;
            for (int side = 0; side < 2 && to.sign != 0; side++)
                sum[side] = ff_add_coefficients(sum[side],
                                                ff_repeat_coefficients(in[i].of[side], 1, to.sign));
        }
    }
}

/* Replaces each box's moments with its coefficients. */
static ff_lncc_totals evaluate_boxes(const ff_lncc_job *job, const ff_lncc_image *image,
                                     const ff_lncc_constants *c, cell *cells) {
    const ff_operand *weights = &job->pair.weight;
    ff_lncc_totals totals = {0};
    for (int64_t i = 0, at[3]; i < voxels_of(job); i++) {
        locate(job, i, at);
        const ff_real weight = weights->data ? *ff_lncc_voxel(weights, image, at) : 1;
        const ff_lncc_box box = ff_lncc_box_of(true, c, cells[i].moments, c->weight_scale * weight);
        totals.value += box.value;
        for (int side = 0; side < 2; side++) {
            totals.by_floor[side] += box.by_floor[side];
            cells[i].of[side] = box.of[side];
        }
    }
    return totals;
}

static void write_derivatives(const ff_lncc_job *job, const ff_lncc_image *image,
                              const ff_lncc_constants *c, int side, const cell *sums) {
    for (int64_t i = 0, at[3]; i < voxels_of(job); i++) {
        locate(job, i, at);
        const ff_moments voxel = voxel_at(job, image, c, at);
        const ff_real gain = c->gain * voxel.count;
        const ff_real derivative =
            ff_lncc_derivative(sums[i].of[side], voxel.mean[side], voxel.mean[1 - side], gain);
        if (job->pair.gradient.data) {
            ff_gauss_newton_voxel(&job->pair, image->item, image->channel, at, c->scale[side],
                                  derivative, gain * sums[i].of[side].beta);
        } else {
            *ff_lncc_voxel(ff_lncc_output(&job->pair, side), image, at) =
                derivative * c->scale[side];
        }
    }
}

static void compute_tile(const ff_lncc_plan *plan, const ff_lncc_image *image, int64_t tile,
                         void *scratch) {
    (void)tile;
    const ff_lncc_job *job = &plan->job;
    const ff_lncc_constants c = ff_lncc_constants_of(job, &image->statistics);
    cell *cells = scratch, *spare = cells + voxels_of(job);
    for (int64_t i = 0, at[3]; i < voxels_of(job); i++) {
        locate(job, i, at);
        cells[i].moments = voxel_at(job, image, &c, at);
    }
    for (int d = 2; d >= 0; d--) {
        sum_moments(job, &c, d, spare, cells);
        FF_SWAP(cells, spare);
    }
    image->partials->totals = evaluate_boxes(job, image, &c, cells);
    if (!ff_lncc_differentiates(job, 0) && !ff_lncc_differentiates(job, 1)) return;
    for (int d = 0; d < 3; d++) {
        scatter_coefficients(job, d, spare, cells);
        FF_SWAP(cells, spare);
    }
    for (int side = 0; side < 2; side++)
        if (ff_lncc_differentiates(job, side)) write_derivatives(job, image, &c, side, cells);
}

const ff_lncc_table FF_VARIANT(ff_lncc, FF_TARGET) = {
    false,       scratch_bytes, normalisation,      find_range,
    find_spread, compute_tile,  add_floor_gradients};
