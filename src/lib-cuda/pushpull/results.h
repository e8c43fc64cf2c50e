/* pushpull: where the fast gathers put their results: in `values`, or through the backward pass in
 * d_coords and d_affine. */
#ifndef FF_CUDA_PUSHPULL_RESULTS_H
#define FF_CUDA_PUSHPULL_RESULTS_H

#include "locate.h"
#include "matrix_sum.h"

/* The gradient with respect to one point, summed over the channels. */
typedef struct {
    float along[FF_MAX_DIM];
} ff_point_gradient;

/* One thread's part of d_affine, from the few points that it has in a tile. */
typedef struct {
    float at[FF_MAX_DIM][FF_MAX_DIM + 1];
} ff_affine_gradient;

FF_DEVICE bool ff_is_to_coords(ff_kernel_spec spec, const ff_pushpull_job *job) {
    return spec.kind == FF_KIND_BACKWARD || (spec.derivative && job->op == FF_OP_PULL_TO_COORDS);
}

FF_DEVICE_CALLED void ff_convert_or_add(const ff_pushpull_job *job, void *out, float value) {
    ff_store_element(job->values_type, out, 0, job->adds ? *(const float *)out + value : value);
}

/* Stores one channel's terms, or adds what they contribute to dx. */
FF_DEVICE void ff_use_terms(ff_kernel_spec spec, const ff_pushpull_args *args, char *values,
                            ff_index channel, const float *terms, ff_point_gradient *dx) {
    const ff_pushpull_job *job = &args->job;
    values =
        ff_skip(values, channel * (ff_index)job->values.channel_stride, ff_value_bytes(spec, args));
    if (ff_is_to_coords(spec, job)) {
        const float value = args->fast.has_values ? *ff_global_float(values) : 1;
        FF_UNROLL
        for (int d = 0; d < spec.leaf.ndim; d++)
            if (value != 0) dx->along[d] += value * terms[d];
    } else if (spec.derivative) {
        FF_UNROLL
        for (int d = 0; d < spec.leaf.ndim; d++)
            ff_global_float(values)[job->axis[d].component * (ff_index)job->values.term_stride] =
                terms[d];
    } else if (spec.source != FF_SOURCE_ANY || args->fast.sets_floats) {
        *ff_global_float(values) = terms[0];
    } else {
        ff_convert_or_add(job, values, terms[0]);
    }
}

/* ff_use_terms with one value for every term and channel. */
FF_DEVICE void ff_use_fill(ff_kernel_spec spec, const ff_pushpull_args *args, char *values,
                           float fill, ff_point_gradient *dx) {
    const ff_pushpull_job *job = &args->job;
    const float terms[FF_MAX_DIM] = {fill, fill, fill};
    if (ff_is_to_coords(spec, job)) {
        dx->along[0] = dx->along[1] = dx->along[2] = fill;
        return;
    }
    FF_NO_UNROLL
    for (ff_index c = 0; c < (ff_index)job->field.channels; c++)
        ff_use_terms(spec, args, values, c, terms, dx);
}

FF_DEVICE bool ff_sums_affine(ff_kernel_spec spec, const ff_pushpull_args *args) {
    return spec.derivative && spec.source != FF_SOURCE_DENSE && args->parts;
}

/* ff_backward_to_coords in float32. */
FF_DEVICE void ff_use_point_gradient(ff_kernel_spec spec, const ff_pushpull_args *args,
                                     const ff_affine_shared *shared, const ff_point_iterator *it,
                                     ff_dense_point dense, ff_point_gradient dx,
                                     ff_affine_gradient *sum) {
    const ff_pushpull_job *job = &args->job;
    const int ndim = spec.leaf.ndim;
    if (ff_sums_affine(spec, args)) {
        FF_UNROLL
        for (int e = 0; e <= ndim; e++) {
            const float input = e < ndim ? (float)it->origin[e] + dense.x[e] : 1;
            FF_UNROLL
            for (int d = 0; d < ndim; d++) sum->at[d][e] += dx.along[d] * input;
        }
    }
    if (spec.source != FF_SOURCE_DENSE && !job->d_coords.data) return;
    FF_UNROLL
    for (int e = 0; e < ndim; e++) {
        float gradient = dx.along[e] * args->fast.units[e].scale;
        if (ff_has_affine(spec, job)) {
            gradient = 0;
            FF_UNROLL
            for (int d = 0; d < ndim; d++) gradient += shared->row[d].entry[e] * dx.along[d];
        }
        float *out = ff_global_float(
            ff_step(it->d_coords, ff_component(args->fast.d_coords_offset, e), sizeof *out));
        *out = spec.source == FF_SOURCE_ANY && job->adds ? *out + gradient : gradient;
    }
}

/* Adds the sums of a warp's threads to its matrix. All of them must call this. */
FF_DEVICE void ff_add_affine_gradient(ff_kernel_spec spec, const ff_pushpull_args *args,
                                      ff_affine_shared *shared, const ff_affine_gradient *sum) {
    if (!ff_sums_affine(spec, args)) return;
    const int ndim = spec.leaf.ndim, lane = (int)threadIdx.x % FF_WARP_THREADS;
    float own = 0; /* lane 4 d + e has entry (d, e) */
    FF_UNROLL
    for (int d = 0; d < ndim; d++) {
        FF_UNROLL
        for (int e = 0; e <= ndim; e++) {
            float total = sum->at[d][e];
            FF_UNROLL
            for (int bit = 1; bit < FF_WARP_THREADS; bit *= 2)
                total += __shfl_xor_sync(0xffffffffU, total, bit);
            if (lane == 4 * d + e) own = total;
        }
    }
    if (lane < 4 * ndim)
        shared->d_affine[threadIdx.x / FF_WARP_THREADS].at[lane / 4][lane % 4] += own;
}

/* These bracket a block's tiles, in all its threads. */
FF_DEVICE void ff_begin_tiles(ff_kernel_spec spec, const ff_pushpull_args *args,
                              ff_affine_shared *shared) {
    const int lane = (int)threadIdx.x % FF_WARP_THREADS;
    if (ff_sums_affine(spec, args) && lane < 4 * FF_MAX_DIM)
        shared->d_affine[threadIdx.x / FF_WARP_THREADS].at[lane / 4][lane % 4] = 0;
    ff_load_shared_affine(spec, args, shared);
}

FF_DEVICE void ff_end_tiles(ff_kernel_spec spec, const ff_pushpull_args *args,
                            const ff_affine_shared *shared) {
    if (!ff_sums_affine(spec, args)) return;
    __syncthreads();
    ff_sum_matrices(spec.leaf.ndim, shared->d_affine, FF_BLOCK_WARPS, sizeof(ff_matrix),
                    &args->parts[blockIdx.y * gridDim.x + blockIdx.x]);
}

#endif
