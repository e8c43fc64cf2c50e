/* Distance transforms on CUDA: a tile of costs and results, and its loads and stores. */
#ifndef FF_CUDA_DISTANCE_COST_TILE_H
#define FF_CUDA_DISTANCE_COST_TILE_H

#include "bands.h"
#include "kernels/distance/envelope.h"

enum { BAND = FF_COST_BAND(FF_REAL_BITS), COPY_BATCH = 8 };

#define INFINITE ((ff_real)INFINITY)

/* A sort_key is an integer with the order of an ff_real, for atomicMin. */
#if FF_REAL_BITS == 32
typedef int sort_key;
#define BITS_OF_REAL __float_as_int
#define REAL_OF_BITS __int_as_float
#else
typedef long long sort_key;
#define BITS_OF_REAL __double_as_longlong
#define REAL_OF_BITS __longlong_as_double
#endif

FF_DEVICE sort_key flip_if_negative(sort_key bits) {
    return bits ^ (bits >> (FF_REAL_BITS - 1) & (sort_key)(UINT64_MAX >> (65 - FF_REAL_BITS)));
}

FF_DEVICE sort_key key_of(ff_real value) {
    return flip_if_negative(BITS_OF_REAL(value));
}

FF_DEVICE ff_real value_of(sort_key key) {
    return REAL_OF_BITS(flip_if_negative(key));
}

typedef struct {
    const ff_distance_args *args;
    bool is_shared;
    ff_real spacing;

    /* For each sample, at its slot. Lines are padded to whole bands with infinite costs. */
    ff_real *cost;
    sort_key *least;
    unsigned *nearest; /* only for a feature transform; UINT32_MAX if there is no feature */

    /* For each band, at its band_index: scratch for the search. */
    ff_real *band_value[2];
    int *band_link[2];
} cost_tile;

FF_DEVICE cost_tile cost_tile_of(const ff_distance_args *args, bool is_shared) {
    const int bands = args->bands << args->width_shift, slots = ff_cost_slots(FF_REAL_BITS, bands);
    ff_real *cost = (ff_real *)(is_shared ? ff_shared_memory() : workspace_tile(args));
    ff_real *values = cost + slots + slots;
    int *links = (int *)(values + bands + bands);
    const cost_tile tile = {args,
                            is_shared,
                            spacing_of(args),
                            cost,
                            (sort_key *)(cost + slots),
                            (unsigned *)(links + bands + bands),
                            {values, values + bands},
                            {links, links + bands}};
    return tile;
}

/* The slot of sample k of a band. In shared memory, bands are an odd number of slots apart, which
 * puts them on different banks. In the workspace, a warp's bands are interleaved, so that accesses
 * coalesce. */
FF_DEVICE int slot_in_band(const cost_tile *tile, int line, int band, int k) {
    const int index = band_index(tile->args, line, band), lane = index & (FF_WARP_THREADS - 1);
    return tile->is_shared ? index * (BAND + 1) + k
                           : (index - lane) * BAND + lane + k * FF_WARP_THREADS;
}

FF_DEVICE int slot_of(const cost_tile *tile, int line, unsigned i) {
    if (!tile->is_shared) return slot_in_band(tile, line, (int)(i / BAND), (int)(i % BAND));
    /* The same, with fewer operations that depend on i. */
    const int between_bands = slot_in_band(tile, 0, 1, -BAND);
    return slot_in_band(tile, line, 0, (int)i) + (int)(i / BAND) * between_bands;
}

/* Reads the costs of one side, and clears the results. */
FF_DEVICE void load_costs(const cost_tile *tile, thread_samples own, int64_t line, ff_real side) {
    const ff_distance_job *job = &tile->args->job;
    const int padded = tile->args->bands * BAND;
    const ff_real *in = sample_address(job, &job->in, line, own.first);
    const int64_t stride = own.step * job->in.step;
    FF_NO_UNROLL
    for (int first = own.first; first < padded; first += COPY_BATCH * own.step) {
        ff_real cost[COPY_BATCH];
        FF_UNROLL
        for (int k = 0; k < COPY_BATCH; k++, in += stride) {
            FF_HIDE_GLOBAL(in);
            cost[k] = first + k * own.step < own.end ? *in : side * INFINITE;
        }
        FF_UNROLL
        for (int k = 0; k < COPY_BATCH; k++)
            cost[k] = ff_side_cost(job, side, ff_read_cost(job, cost[k]));
        FF_UNROLL
        for (int k = 0, i = first; k < COPY_BATCH; k++, i += own.step)
            if (i < padded) tile->cost[slot_of(tile, own.line, (unsigned)i)] = cost[k];
    }
    FOR_EACH_BAND(band, tile->args) {
        FF_UNROLL
        for (int k = 0; k < BAND; k++) {
            const int slot = slot_in_band(tile, line_of_bands(tile->args), band, k);
            tile->least[slot] = key_of(INFINITE);
            if (job->nearest.data) tile->nearest[slot] = UINT32_MAX;
        }
    }
    __syncthreads();
}

FF_DEVICE void store_results(const cost_tile *tile, thread_samples own, int64_t line,
                             ff_real side) {
    const ff_distance_job *job = &tile->args->job;
    ff_real *out = sample_address(job, &job->out, line, own.first);
    const int64_t stride = own.step * job->out.step;
    FF_NO_UNROLL
    for (int i = own.first; i < own.end; i += own.step, out += stride) {
        FF_HIDE_GLOBAL(out);
        const ff_real least = value_of(tile->least[slot_of(tile, own.line, (unsigned)i)]);
        if (!job->is_signed || least > 0) *out = ff_side_result(job, side, least);
    }
    __syncthreads();
}

#endif
