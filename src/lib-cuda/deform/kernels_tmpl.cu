/* The CUDA kernels for displacement fields. */
#include "backward.h"

/* One thread's part of an ff_invert_report, in types that need no float64 arithmetic. */
typedef struct {
    ff_real error;
    int iterations;
    ff_index unconverged, folded;
} thread_report;

/* Integer atomics serve for the residual too: non-negative doubles sort as their bits do. */
FF_DEVICE void merge_report(ff_invert_report *total, const thread_report *part) {
    typedef unsigned long long word;
    const word residual = (word)__double_as_longlong(part->error);
    if (residual > *(volatile word *)&total->residual)
        atomicMax((word *)&total->residual, residual);
    if (part->iterations > *(volatile int64_t *)&total->iterations)
        atomicMax((word *)&total->iterations, (word)part->iterations);
    if (part->unconverged) atomicAdd((word *)&total->unconverged, (word)part->unconverged);
    if (part->folded) atomicAdd((word *)&total->folded, (word)part->folded);
}

/* A composition without u. */
FF_DEVICE void scale_line(int ndim, const ff_deform_args *args, voxel_line line) {
    FF_NO_UNROLL
    for (; line.count > 0; advance(ndim, args, &line)) {
        ff_real v[3] = {0, 0, 0};
        load_v(ndim, args, &line, v);
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++)
            *element_of(&args->out, c, line.out) = scaled(args, v[c]);
    }
}

/* The loads of u depend on v, so each v is loaded one voxel ahead to overlap their latencies. */
FF_DEVICE void compose_line(int ndim, const ff_deform_args *args, const ff_components *u,
                            voxel_line line) {
    ff_real v[3] = {0, 0, 0}, next[3] = {0, 0, 0};
    load_v(ndim, args, &line, next);
    FF_UNROLL
    for (int c = 3 - ndim; c < 3; c++) v[c] = scaled(args, next[c]);
    FF_NO_UNROLL
    for (bool has_next = true; has_next; advance(ndim, args, &line)) {
        has_next = line.count > 1;
        if (has_next) load_v(ndim, args, &line, next);
        ff_cell cell;
        ff_real sum[3] = {0, 0, 0}, fraction[3];
        load_cell(ndim, args, u, line.at, v, &cell, fraction);
        (void)ff_sample_cell(ndim, &cell, fraction, sum);
        FF_UNROLL
        for (int c = 3 - ndim; c < 3; c++) {
            sum[c] = v[c] + scale_of(args) * sum[c];
            v[c] = scaled(args, next[c]);
        }
        store(ndim, args, line.out, sum);
    }
}

FF_DEVICE void differentiate_line(int ndim, const ff_deform_args *args, const ff_components *u,
                                  voxel_line line) {
    FF_NO_UNROLL
    for (; line.count > 0; advance(ndim, args, &line))
        *element_of(&args->out, 0, line.out) = ff_voxel_determinant(ndim, &args->job, u, line.at);
}

FF_DEVICE void invert_line(int ndim, const ff_deform_args *args, const ff_components *u,
                           voxel_line line, thread_report *report) {
    const ff_deform_job *job = &args->job;
    FF_NO_UNROLL
    for (; line.count > 0; advance(ndim, args, &line)) {
        ff_newton state = ff_newton_start();
        int iterations = 0;
        FF_NO_UNROLL
        for (;; iterations++) {
            ff_cell cell;
            ff_real fraction[3];
            load_cell(ndim, args, u, line.at, state.v, &cell, fraction);
            if (!ff_invert_in_cell(ndim, job, &state, &cell, fraction) ||
                iterations == job->max_iterations)
                break;
        }
        store(ndim, args, line.out, state.best);
        if (!args->report) continue;
        if (state.best_error > report->error) report->error = state.best_error;
        report->iterations = max(report->iterations, iterations);
        report->unconverged += state.best_error > ff_squared_tolerance(job);
        report->folded += ff_voxel_determinant(ndim, job, u, line.at) <= 0;
    }
}

FF_DEVICE void compute_tiles(int operation, int ndim, const ff_deform_args *args) {
    thread_report report = {0, 0, 0, 0};
    for (ff_unsigned item = blockIdx.y; item < (ff_unsigned)args->job.items; item += gridDim.y) {
        const ff_components u = {
            {(const ff_real *)args->u[0], (const ff_real *)args->u[1], (const ff_real *)args->u[2]},
            (ff_index)item * (ff_index)args->job.u.item_stride};
        for (ff_unsigned tile = blockIdx.x; tile < (ff_unsigned)args->tiling.total;
             tile += gridDim.x) {
            const voxel_line line = find_line(ndim, args, item, tile);
            if (line.count == 0) continue;
            if (operation == FF_DEFORM_COMPOSE && !args->job.u.data) scale_line(ndim, args, line);
            if (operation == FF_DEFORM_COMPOSE && args->job.u.data)
                compose_line(ndim, args, &u, line);
            if (operation == FF_DEFORM_JACOBIAN) differentiate_line(ndim, args, &u, line);
            if (operation == FF_DEFORM_INVERT) invert_line(ndim, args, &u, line, &report);
            if (operation == FF_DEFORM_COMPOSE_BACKWARD)
                compose_backward_line(ndim, args, &u, (ff_index)item, line);
            if (operation == FF_DEFORM_JACOBIAN_BACKWARD)
                determinant_backward_line(ndim, args, &u, (ff_index)item, line);
            if (operation == FF_DEFORM_FLUSH) flush_line(args, (ff_index)item, line);
        }
    }
    if (operation == FF_DEFORM_INVERT && args->report) merge_report(args->report, &report);
}

#define NAME(OPERATION, ndim) FF_CUDA_NAME(deform_##OPERATION##_##ndim##d)
#define BLOCKS(operation) \
    FF_TUNED((operation) == FF_DEFORM_INVERT ? 2 : (operation) > FF_DEFORM_INVERT ? 3 : 4, 2)
#define KERNEL(OPERATION, ndim)                                                     \
    FF_KERNEL(NAME(OPERATION, ndim), BLOCKS(FF_DEFORM_##OPERATION), ff_deform_args, \
              compute_tiles(FF_DEFORM_##OPERATION, ndim, args))
KERNEL(FLUSH, 3)
FF_DEFORM_LEAVES(KERNEL)

#define SLOT(OPERATION, ndim) (ff_kernel) NAME(OPERATION, ndim),
const ff_kernel FF_CUDA_NAME(ff_deform_leaves)[] = {SLOT(FLUSH, 3) FF_DEFORM_LEAVES(SLOT)};
