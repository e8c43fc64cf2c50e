/* From voxels to the value and coefficients of each box. */
#ifndef FF_CUDA_LNCC_FORWARD_H
#define FF_CUDA_LNCC_FORWARD_H

#include "tile.h"

FF_DEVICE ff_moments load_moments(bool is_counted, const ff_real *from) {
    const ff_moments m = {
        {from[0], from[1]}, {from[2], from[3]}, from[4], is_counted ? from[5] : 0};
    return m;
}

FF_DEVICE void store_moments(bool is_counted, ff_real *to, ff_moments m) {
    to[0] = m.mean[0], to[1] = m.mean[1], to[2] = m.square[0], to[3] = m.square[1];
    to[4] = m.product;
    if (is_counted) to[5] = m.count;
}

/* A group of windows over cells that are `step` apart. The pivot is the first cell that they all
 * hold. */
FF_DEVICE void sum_moments(bool is_counted, const ff_real *cells, int step, int radius,
                           ff_real inverse, ff_moments sums[FF_LNCC_GROUP]) {
    sums[0] = sums[1] = sums[2] = load_moments(is_counted, cells);
    if (radius == 0) return;
    const ff_moments first = sums[0], second = load_moments(is_counted, cells + step);
    const ff_moments pivot = load_moments(is_counted, cells += 2 * step);
    ff_moments common = ff_start_moments(is_counted, pivot);
    FF_NO_UNROLL
    for (int pair = 1; pair < radius; pair++) {
        common = ff_add_moments(is_counted, common, load_moments(is_counted, cells + step), pivot);
        common =
            ff_add_moments(is_counted, common, load_moments(is_counted, cells += 2 * step), pivot);
    }
    const ff_moments next = load_moments(is_counted, cells + step);
    const ff_moments last = load_moments(is_counted, cells + 2 * step);
    const ff_moments earlier = ff_add_moments(is_counted, common, second, pivot);
    sums[0] = ff_add_moments(is_counted, earlier, first, pivot);
    sums[1] = ff_add_moments(is_counted, earlier, next, pivot);
    sums[2] =
        ff_add_moments(is_counted, ff_add_moments(is_counted, common, next, pivot), last, pivot);
    FF_UNROLL
    for (int i = 0; i < FF_LNCC_GROUP; i++)
        sums[i] = ff_finish_moments(is_counted, sums[i], pivot, inverse);
}

/* What a block needs for all its tiles. */
typedef struct {
    ff_lncc_constants c;
    scratch s;
    const ff_real *a, *b, *weight;
    ff_real *boxes;
    ff_real inverse[3]; /* of each window */
    double value, by_floor;
} forward_state;

/* Moves a cell onto the voxel that it is an image of, and returns the sign. */
FF_DEVICE int fold_cell(const ff_lncc_job *job, ff_index at[3]) {
    const ff_folded y = ff_fold(job->bound[1], at[1], size_of(job, 1));
    const ff_folded x = ff_fold(job->bound[2], at[2], size_of(job, 2));
    at[1] = y.index, at[2] = x.index;
    return y.sign * x.sign;
}

/* Where a thread's cells are in the planes of a and b. */
typedef struct {
    ff_index a[CELLS], b[CELLS];
} cell_offsets;

/* The windows along axis 0 at z. Equal sets are summed about the centre, which is subtracted as a
 * voxel is scaled. The counted form tames every voxel, whether or not it is a hole. */
FF_DEVICE void sum_planes(bool is_counted, const ff_lncc_job *job, const forward_state *f,
                          const cell_offsets *at, ff_index z, ff_moments sums[CELLS]) {
    const ff_lncc_constants *c = &f->c;
    const ff_index a_step = (ff_index)job->pair.a.stride[0],
                   b_step = (ff_index)job->pair.b.stride[0];
    ff_real origin[CELLS][2];
    FF_UNROLL
    for (int k = 0; k < CELLS; k++) {
        origin[k][0] = is_counted ? c->offset[0] : -c->scale[0] * f->a[z * a_step + at->a[k]];
        origin[k][1] = is_counted ? c->offset[1] : -c->scale[1] * f->b[z * b_step + at->b[k]];
        sums[k] = ff_no_moments();
    }
    FF_NO_UNROLL
    for (int tap = -job->radius[0]; tap <= job->radius[0]; tap++) {
        if (tap == 0 && !is_counted) continue;
        const ff_folded plane = ff_fold(job->bound[0], z + tap, size_of(job, 0));
        const ff_real *a = f->a + plane.index * a_step, *b = f->b + plane.index * b_step;
        FF_HIDE_GLOBAL(a);
        FF_HIDE_GLOBAL(b);
        const ff_real sign = (ff_real)plane.sign;
        FF_UNROLL
        for (int k = 0; k < CELLS; k++) {
            /* A voxel can be NaN here only in the counted form, or if the result is NaN anyway. */
            const bool is_zero = is_counted && plane.sign == 0;
            const ff_real x =
                ff_lanes_madd(is_zero ? 0 : a[at->a[k]], sign * c->scale[0], origin[k][0]);
            const ff_real y =
                ff_lanes_madd(is_zero ? 0 : b[at->b[k]], sign * c->scale[1], origin[k][1]);
            sums[k] = ff_add_voxel(is_counted, sums[k],
                                   is_counted ? ff_tame_voxel(x, y) : ff_moments_of(x, y, 1),
                                   ff_no_moments());
        }
    }
    FF_UNROLL
    for (int k = 0; k < CELLS; k++) {
        const ff_moments centre =
            ff_moments_of(c->offset[0] - origin[k][0], c->offset[1] - origin[k][1], 1);
        sums[k] = ff_finish_moments(is_counted, sums[k], centre, f->inverse[0]);
    }
}

FF_DEVICE void stage_moments(bool is_counted, const ff_lncc_args *args, const forward_state *f,
                             const tile *t, ff_index z) {
    const ff_lncc_job *job = &args->job;
    const int cells = args->tiling.width * args->tiling.height;
    cursor i = f->s.in_staged;
    FF_NO_UNROLL
    for (int first = (int)threadIdx.x; first < cells; first += CELLS * FF_BLOCK_THREADS) {
        cell_offsets offsets;
        int signs[CELLS];
        FF_UNROLL
        for (int k = 0; k < CELLS; k++, advance(&i)) {
            ff_index at[3];
            locate_cell(job, t, &i, at);
            signs[k] = is_inside(job, at) ? 1 : fold_cell(job, at);
            offsets.a[k] = offset_of(&job->pair.a, at);
            offsets.b[k] = offset_of(&job->pair.b, at);
        }
        ff_moments sums[CELLS];
        sum_planes(is_counted, job, f, &offsets, z, sums);
        FF_UNROLL
        for (int k = 0; k < CELLS; k++) {
            const int cell = first + k * FF_BLOCK_THREADS;
            ff_moments m = sums[k];
            if (signs[k] < 0) m.mean[0] = -m.mean[0], m.mean[1] = -m.mean[1];
            if (signs[k] == 0)
                m = ff_moments_of(f->c.offset[0], f->c.offset[1],
                                  (ff_real)(2 * job->radius[0] + 1));
            if (cell < cells) store_moments(is_counted, f->s.staged + cell * (5 + is_counted), m);
        }
    }
}

FF_DEVICE void sum_moment_rows(bool is_counted, const ff_lncc_args *args, const forward_state *f) {
    const int fields = 5 + is_counted, radius = args->job.radius[2], group = ff_lncc_group(radius);
    FF_NO_UNROLL
    for (cursor i = f->s.in_row_groups; i.row < args->tiling.height; advance(&i)) {
        ff_moments sums[FF_LNCC_GROUP];
        sum_moments(is_counted,
                    f->s.staged + (i.row * args->tiling.width + i.column * group) * fields, fields,
                    radius, f->inverse[2], sums);
        ff_real *to = f->s.summed + (i.row * f->s.summed_width + i.column * group) * fields;
        FF_UNROLL
        for (int k = 0; k < FF_LNCC_GROUP; k++)
            if (k < group) store_moments(is_counted, to + k * fields, sums[k]);
    }
}

FF_DEVICE void evaluate_boxes(bool is_counted, const ff_lncc_args *args, forward_state *f,
                              const tile *t, ff_index z) {
    const ff_lncc_job *job = &args->job;
    const int fields = 5 + is_counted, radius = job->radius[1], group = ff_lncc_group(radius);
    const int step = f->s.summed_width * fields;
    ff_real value = 0, by_floor = 0;
    FF_NO_UNROLL
    for (cursor i = f->s.in_column_groups; i.row < args->tiling.groups[1]; advance(&i)) {
        ff_index at[3] = {z, t->first[1] + i.row * group, t->first[2] + i.column};
        if (at[2] >= t->end[2]) continue;
        const int count = (int)least(t->end[1] - at[1], group);
        ff_moments sums[FF_LNCC_GROUP];
        sum_moments(is_counted, f->s.summed + i.row * group * step + i.column * fields, step,
                    radius, f->inverse[1], sums);
        FF_UNROLL
        for (int k = 0; k < FF_LNCC_GROUP; k++, at[1]++) {
            if (k >= count) break;
            const ff_real weight =
                f->weight ? f->c.weight_scale * f->weight[offset_of(&job->pair.weight, at)] : 1;
            const ff_lncc_box box = ff_lncc_box_of(is_counted, &f->c, sums[k], weight);
            value += box.value;
            by_floor += box.by_floor[1];
            if (!args->coefficients) continue;
            store_coefficients(f->boxes + (z * (ff_index)args->plane_reals +
                                           coefficient_offset(job, at[1], at[2])),
                               FF_WARP_THREADS,
                               ff_repeat_coefficients(box.of[1], multiplicity_of(args, at), 1));
        }
    }
    f->value += value;
    f->by_floor += by_floor;
}

/* No barrier is needed between two planes: the first stage does not write what the last reads. */
FF_DEVICE void forward_tiles(bool is_shared, bool is_counted, const ff_lncc_args *args,
                             forward_state *f) {
    f->s = scratch_of(is_shared, 5 + is_counted, args);
    FF_FOR_EACH_TILE(number, args) {
        const tile t = tile_of(args, number);
        FF_NO_UNROLL
        for (ff_index z = t.first[0]; z < t.end[0]; z++) {
            stage_moments(is_counted, args, f, &t, z);
            __syncthreads();
            sum_moment_rows(is_counted, args, f);
            __syncthreads();
            evaluate_boxes(is_counted, args, f, &t, z);
        }
    }
}

FF_DEVICE void forward(bool is_shared, const ff_lncc_args *args) {
    const ff_image_pair *pair = &args->job.pair;
    const image_id id = own_image(args);
    forward_state f;
    f.c = *own_constants(args);
    f.a = origin_of(&pair->a, id);
    f.b = origin_of(&pair->b, id);
    f.weight = pair->weight.data ? origin_of(&pair->weight, id) : NULL;
    f.boxes = args->coefficients ? own_coefficients(args) : NULL;
    f.value = f.by_floor = 0;
    FF_UNROLL
    for (int d = 0; d < 3; d++) f.inverse[d] = 1 / (ff_real)(2 * args->job.radius[d] + 1);
    if (f.c.needs_taming) {
        forward_tiles(is_shared, true, args, &f);
    } else {
        forward_tiles(is_shared, false, args, &f);
    }
    __syncthreads();
    const ff_lncc_totals totals = block_totals(f.value, f.by_floor);
    if (threadIdx.x == 0) own_partial(args)->totals = totals;
}

#endif
