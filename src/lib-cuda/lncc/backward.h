/* From the boxes' coefficients to the derivatives by each voxel of b. */
#ifndef FF_CUDA_LNCC_BACKWARD_H
#define FF_CUDA_LNCC_BACKWARD_H

#include "tile.h"

/* The windows along axis 0 at z, for `count` cells with these offsets in a plane. */
FF_DEVICE void sum_coefficient_planes(const ff_lncc_args *args, const ff_real *boxes, int count,
                                      const ff_index *offsets, ff_index z, ff_coefficients *sums) {
    const int radius = args->job.radius[0];
    FF_UNROLL
    for (int k = 0; k < count; k++) sums[k] = ff_no_coefficients();
    FF_NO_UNROLL
    for (ff_index at = z - radius; at <= z + radius; at++) {
        ff_box_terms terms = {at, 1, 0, 1, 1};
        if ((ff_unsigned)at >= (ff_unsigned)size_of(&args->job, 0))
            terms = ff_box_terms_at(args->job.bound[0], at, size_of(&args->job, 0), radius);
        FF_NO_UNROLL
        for (int i = 0; i < terms.count; i++) {
            const ff_real *plane =
                boxes + (terms.first + i * terms.step) * (ff_index)args->plane_reals;
            FF_HIDE_GLOBAL(plane);
            FF_UNROLL
            for (int k = 0; k < count; k++)
                sums[k] = ff_add_coefficients(
                    sums[k],
                    ff_repeat_coefficients(load_coefficients(plane + offsets[k], FF_WARP_THREADS),
                                           (ff_real)(terms.times - i), terms.sign));
        }
    }
}

/* What a block needs for all its tiles. */
typedef struct {
    ff_lncc_constants c;
    scratch s;
    image_id id;
    const ff_real *boxes, *a, *b, *weight;
    ff_real *d_b;
} backward_state;

FF_DEVICE ff_box_terms terms_along(const ff_lncc_job *job, int d, const ff_index at[3]) {
    return ff_box_terms_at(job->bound[d], at[d], size_of(job, d), job->radius[d]);
}

/* Only each cell's first term. */
FF_DEVICE void stage_coefficients(const ff_lncc_args *args, const backward_state *f, const tile *t,
                                  ff_index z) {
    const ff_lncc_job *job = &args->job;
    const int cells = args->tiling.width * args->tiling.height;
    cursor i = f->s.in_staged;
    FF_NO_UNROLL
    for (int first = (int)threadIdx.x; first < cells; first += CELLS * FF_BLOCK_THREADS) {
        ff_index offsets[CELLS];
        ff_real times[CELLS];
        int signs[CELLS];
        FF_UNROLL
        for (int k = 0; k < CELLS; k++, advance(&i)) {
            ff_index at[3];
            locate_cell(job, t, &i, at);
            times[k] = 1, signs[k] = 1;
            if (!is_inside(job, at)) {
                const ff_box_terms y = terms_along(job, 1, at), x = terms_along(job, 2, at);
                times[k] = y.count > 0 && x.count > 0 ? (ff_real)(y.times * x.times) : 0;
                signs[k] = y.sign * x.sign;
                at[1] = y.first, at[2] = x.first;
            }
            offsets[k] = coefficient_offset(job, at[1], at[2]);
        }
        ff_coefficients sums[CELLS];
        sum_coefficient_planes(args, f->boxes, CELLS, offsets, z, sums);
        FF_UNROLL
        for (int k = 0; k < CELLS; k++) {
            const int cell = first + k * FF_BLOCK_THREADS;
            if (cell < cells)
                store_coefficients(f->s.staged + cell * 3, 1,
                                   ff_repeat_coefficients(sums[k], times[k], signs[k]));
        }
    }
}

/* Adds the others, which only replicate has. A thread has the same cells as above. */
FF_DEVICE void stage_other_terms(const ff_lncc_args *args, const backward_state *f, const tile *t,
                                 ff_index z) {
    const ff_lncc_job *job = &args->job;
    if (job->bound[1] != FF_BOUND_REPLICATE && job->bound[2] != FF_BOUND_REPLICATE) return;
    FF_NO_UNROLL
    for (cursor i = f->s.in_staged; i.row < args->tiling.height; advance(&i)) {
        ff_index at[3];
        locate_cell(job, t, &i, at);
        if (is_inside(job, at)) continue;
        const ff_box_terms y = terms_along(job, 1, at), x = terms_along(job, 2, at);
        ff_real *cell = f->s.staged + (i.row * i.width + i.column) * 3;
        FF_NO_UNROLL
        for (int term = 1; term < y.count * x.count; term++) {
            const int j = term / x.count, k = term % x.count;
            const ff_index offset =
                coefficient_offset(job, y.first + j * y.step, x.first + k * x.step);
            ff_coefficients sum;
            sum_coefficient_planes(args, f->boxes, 1, &offset, z, &sum);
            sum = ff_repeat_coefficients(sum, (ff_real)((y.times - j) * (x.times - k)),
                                         y.sign * x.sign);
            store_coefficients(cell, 1, ff_add_coefficients(load_coefficients(cell, 1), sum));
        }
    }
}

/* A group of windows over cells that are `step` apart. */
FF_DEVICE void sum_coefficients(const ff_real *cells, int step, int radius,
                                ff_coefficients sums[FF_LNCC_GROUP]) {
    sums[0] = sums[1] = sums[2] = load_coefficients(cells, 1);
    if (radius == 0) return;
    const ff_coefficients second = load_coefficients(cells + step, 1);
    ff_coefficients common = load_coefficients(cells += 2 * step, 1);
    FF_NO_UNROLL
    for (int pair = 1; pair < radius; pair++) {
        common = ff_add_coefficients(common, load_coefficients(cells + step, 1));
        common = ff_add_coefficients(common, load_coefficients(cells += 2 * step, 1));
    }
    const ff_coefficients next = load_coefficients(cells + step, 1);
    const ff_coefficients earlier = ff_add_coefficients(common, second);
    sums[0] = ff_add_coefficients(earlier, sums[0]);
    sums[1] = ff_add_coefficients(earlier, next);
    sums[2] = ff_add_coefficients(ff_add_coefficients(common, next),
                                  load_coefficients(cells + 2 * step, 1));
}

FF_DEVICE void sum_coefficient_rows(const ff_lncc_args *args, const scratch *s) {
    const int radius = args->job.radius[2], group = ff_lncc_group(radius);
    FF_NO_UNROLL
    for (cursor i = s->in_row_groups; i.row < args->tiling.height; advance(&i)) {
        ff_coefficients sums[FF_LNCC_GROUP];
        sum_coefficients(s->staged + (i.row * args->tiling.width + i.column * group) * 3, 3, radius,
                         sums);
        ff_real *to = s->summed + (i.row * s->summed_width + i.column * group) * 3;
        FF_UNROLL
        for (int k = 0; k < FF_LNCC_GROUP; k++)
            if (k < group) store_coefficients(to + k * 3, 1, sums[k]);
    }
}

FF_DEVICE void write_voxel(const ff_lncc_args *args, const backward_state *f, const ff_index at[3],
                           ff_coefficients sum) {
    const ff_lncc_constants *c = &f->c;
    const ff_image_pair *pair = &args->job.pair;
    const ff_real b = f->b[offset_of(&pair->b, at)];
    ff_moments voxel =
        ff_moments_of(ff_normalise(c, 0, f->a[offset_of(&pair->a, at)]), ff_normalise(c, 1, b), 1);
    if (c->needs_taming) voxel = ff_tame_voxel(voxel.mean[0], voxel.mean[1]);
    ff_real gain = c->gain * voxel.count;
    if (args->has_multiplicities) gain /= multiplicity_of(args, at);
    const ff_real derivative = ff_lncc_derivative(sum, voxel.mean[1], voxel.mean[0], gain);
    if (pair->gradient.data) {
        ff_gauss_newton_voxel(pair, f->id.item, f->id.channel, at, c->scale[1], derivative,
                              gain * sum.beta);
        return;
    }
    const ff_real weight = f->weight ? f->weight[offset_of(&pair->weight, at)] : 1;
    f->d_b[offset_of(&pair->d_b, at)] =
        derivative * c->scale[1] + ff_floor_gradient(c, 1, b, weight);
}

FF_DEVICE void write_voxels(const ff_lncc_args *args, const backward_state *f, const tile *t,
                            ff_index z) {
    const scratch *s = &f->s;
    const int radius = args->job.radius[1], group = ff_lncc_group(radius),
              step = s->summed_width * 3;
    FF_NO_UNROLL
    for (cursor i = s->in_column_groups; i.row < args->tiling.groups[1]; advance(&i)) {
        ff_index at[3] = {z, t->first[1] + i.row * group, t->first[2] + i.column};
        if (at[2] >= t->end[2]) continue;
        const int count = (int)least(t->end[1] - at[1], group);
        ff_coefficients sums[FF_LNCC_GROUP];
        sum_coefficients(s->summed + i.row * group * step + i.column * 3, step, radius, sums);
        FF_UNROLL
        for (int k = 0; k < FF_LNCC_GROUP; k++, at[1]++)
            if (k < count) write_voxel(args, f, at, sums[k]);
    }
}

FF_DEVICE void backward(bool is_shared, const ff_lncc_args *args) {
    const ff_image_pair *pair = &args->job.pair;
    backward_state f;
    f.c = *own_constants(args);
    f.s = scratch_of(is_shared, 3, args);
    f.id = own_image(args);
    f.boxes = own_coefficients(args);
    f.a = origin_of(&pair->a, f.id);
    f.b = origin_of(&pair->b, f.id);
    f.weight = pair->weight.data ? origin_of(&pair->weight, f.id) : NULL;
    f.d_b = pair->d_b.data ? origin_of(&pair->d_b, f.id) : NULL;
    FF_FOR_EACH_TILE(number, args) {
        const tile t = tile_of(args, number);
        FF_NO_UNROLL
        for (ff_index z = t.first[0]; z < t.end[0]; z++) {
            stage_coefficients(args, &f, &t, z);
            stage_other_terms(args, &f, &t, z);
            __syncthreads();
            sum_coefficient_rows(args, &f.s);
            __syncthreads();
            write_voxels(args, &f, &t, z);
        }
    }
}

#endif
