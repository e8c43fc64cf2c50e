/* pushpull on the CPU: runs a job's blocks of points on the context's threads.
 *
 *   plan.c           cuts the points into blocks, orders them, and picks the leaf
 *   jacobian.c       adapts that order, and the prefetching, to the transform
 *   driver.c         gathers: threads take ranges of blocks
 *   scatter.c        scatters: threads take slabs of the field
 *   accumulators.c   float64 sums for voxels that receive many points
 *   simd_tmpl.c      the leaves, which run one block; its opening comment lists the stages
 *   scalar_tmpl.c    the scalar reference, which also takes the points that SIMD cannot */
#include "accumulators.h"
#include "kernels/pushpull/coords.h"
#include "lib-cpu/runtime/threads.h"
#include "scatter.h"

/* d_affine is reduced from partial sums of a fixed size and order, so its bits do not depend on the
 * number of threads. */
#define PARTS_AT_ONCE 256

static void gather_range(const ff_blocks *blocks, int64_t begin, int64_t end, ff_matrix *d_affine) {
    ff_cursor cursor = ff_blocks_seek(blocks, begin);
    for (int64_t number = begin; number < end; number++) {
        ff_block block;
        if (ff_blocks_next(blocks, &cursor, &block))
            blocks->leaf->gather(&blocks->job, &block, d_affine);
    }
}

static void gather_blocks(void *state, int64_t begin, int64_t end) {
    gather_range(state, begin, end, NULL);
}

/* Whether the batch items add to the same `values` or d_coords. */
static bool shares_output(const ff_pushpull_job *job) {
    const ff_operand *output = ff_op_is_to_coords(job->op) ? &job->d_coords : &job->values;
    return job->batch > 1 && output->data && output->item_stride == 0;
}

/* Runs the same range of blocks in every batch item, so that one thread makes each sum, in
 * order. */
static void gather_summing_items(void *state, int64_t begin, int64_t end) {
    const ff_blocks *blocks = state;
    for (int64_t item = 0; item < blocks->job.batch; item++)
        gather_range(blocks, item * blocks->blocks + begin, item * blocks->blocks + end, NULL);
}

typedef struct {
    const ff_blocks *blocks;
    int64_t per_item, first;
    ff_matrix sum[PARTS_AT_ONCE];
} parts;

static void gather_parts(void *state, int64_t begin, int64_t end) {
    parts *p = state;
    const int64_t blocks = p->blocks->blocks;
    for (int64_t i = begin; i < end; i++) {
        const int64_t item = (p->first + i) / p->per_item, part = (p->first + i) % p->per_item;
        ff_matrix sum = {0};
        gather_range(p->blocks, item * blocks + part * blocks / p->per_item,
                     item * blocks + (part + 1) * blocks / p->per_item, &sum);
        p->sum[i] = sum;
    }
}

static void gather_with_d_affine(const ff_blocks *blocks) {
    const ff_pushpull_job *job = &blocks->job;
    parts p;
    p.blocks = blocks;
    p.per_item = ff_min(blocks->blocks, PARTS_AT_ONCE);
    const int64_t items_at_once = shares_output(job) ? 1 : PARTS_AT_ONCE / p.per_item;
    ff_matrix sum = {0};
    for (int64_t item = 0; item < job->batch; item += items_at_once) {
        const int64_t items = ff_min(items_at_once, job->batch - item);
        p.first = item * p.per_item;
        ff_parallel_for(blocks->threads, items * p.per_item, gather_parts, &p);
        for (int64_t i = 0; i < items; i++) {
            for (int64_t part = i * p.per_item; part < (i + 1) * p.per_item; part++)
                for (int d = 0; d < job->ndim; d++)
                    for (int e = 0; e <= job->ndim; e++) sum.at[d][e] += p.sum[part].at[d][e];
            if (job->d_affine.item_stride == 0 && item + i + 1 < job->batch) continue;
            ff_add_to_d_affine(job, job->ndim, item + i, &sum);
            sum = (ff_matrix){0};
        }
    }
}

static ff_status reserve_job(ff_context *ctx, const ff_pushpull_job *job) {
    if (!ff_op_scatters(job->op)) return FF_OK;
    ff_blocks blocks;
    ff_blocks_default_plan(&blocks, ctx, job);
    return ff_host_reserve(ctx, ff_scatter_workspace_bytes(&blocks));
}

static size_t accumulator_bytes(const ff_context *ctx, const ff_pushpull_job *job) {
    (void)ctx;
    ff_pushpull_job as_run = *job;
    ff_choose_slab_axis(&as_run);
    return ff_accumulators_bytes(&as_run);
}

static void scatter(const ff_context *ctx, ff_blocks *blocks) {
    ff_accumulators accumulators;
    if (blocks->job.accumulators.memory) {
        ff_accumulators_begin(&accumulators, &blocks->job);
        blocks->accumulators = &accumulators;
    }
    ff_scatter_blocks(blocks, ctx->host_workspace, ctx->host_workspace_bytes);
    if (blocks->accumulators) ff_accumulators_end(&accumulators, blocks->threads);
    blocks->accumulators = NULL;
}

static ff_status run_job(ff_context *ctx, const ff_pushpull_job *job) {
    ff_blocks blocks;
    ff_blocks_plan(&blocks, ctx, job);
    if (ff_op_scatters(job->op)) {
        scatter(ctx, &blocks);
    } else if (job->d_affine.data) {
        gather_with_d_affine(&blocks);
    } else if (shares_output(job)) {
        ff_parallel_for(blocks.threads, blocks.blocks, gather_summing_items, &blocks);
    } else {
        ff_parallel_for(blocks.threads, job->batch * blocks.blocks, gather_blocks, &blocks);
    }
    return FF_OK;
}

const ff_pushpull_driver ff_cpu_pushpull = {.reserve = reserve_job,
                                            .run = run_job,
                                            .accumulator_bytes = accumulator_bytes,
                                            .sums_batch = true};
