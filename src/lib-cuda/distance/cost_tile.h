/* Distance transforms on CUDA: a tile of costs and results, and its copies to and from the arrays. */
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
                            (ff_real)args->job.spacing,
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
    return slot_in_band(tile, line, (int)(i / BAND), (int)(i % BAND));
}

/* Reads the costs of one side, and clears the results. */
FF_DEVICE void load_costs(const cost_tile *tile, thread_samples own, int64_t line, ff_real side) {
    const ff_distance_job *job = &tile->args->job;
    const int padded = tile->args->bands * BAND;
    int64_t offset = ff_line_offset(job, &job->in, line) + own.first * job->in.step;
    FF_NO_UNROLL
    for (int first = own.first; first < padded; first += COPY_BATCH * own.step) {
        ff_real value[COPY_BATCH];
        FF_UNROLL
        for (int k = 0; k < COPY_BATCH; k++, offset += own.step * job->in.step)
            value[k] = first + k * own.step < own.end ? ((const ff_real *)job->in.data)[offset]
                                                      : side * INFINITE;
        FF_UNROLL
        for (int k = 0; k < COPY_BATCH; k++) {
            const int i = first + k * own.step, slot = slot_of(tile, own.line, (unsigned)i);
            if (i < padded) tile->cost[slot] = ff_side_cost(job, side, ff_read_cost(job, value[k]));
        }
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

FF_DEVICE void store_results(const cost_tile *tile, thread_samples own, int64_t line, ff_real side) {
    const ff_distance_job *job = &tile->args->job;
    int64_t offset = ff_line_offset(job, &job->out, line) + own.first * job->out.step;
    FF_NO_UNROLL
    for (int i = own.first; i < own.end; i += own.step, offset += own.step * job->out.step) {
        const ff_real least = value_of(tile->least[slot_of(tile, own.line, (unsigned)i)]);
        if (!job->is_signed || least > 0)
            ((ff_real *)job->out.data)[offset] = ff_side_result(job, side, least);
    }
    __syncthreads();
}

/* Updates the feature transform, as ff_propagate_nearest does. It overwrites `cost` and `least`,
 * which together hold a line of one earlier component. */
FF_DEVICE void store_nearest(const cost_tile *tile, thread_samples own, int64_t line) {
    const ff_distance_job *job = &tile->args->job;
    const int64_t first = ff_line_offset(job, &job->nearest, line), step = job->nearest.step;
    const int bytes = job->nearest_bytes == 4 ? 4 : 8;
    uint64_t *earlier = (uint64_t *)tile->cost;
    FF_NO_UNROLL
    for (int e = 0; e <= job->earlier_count; e++) {
        const bool is_earlier = e < job->earlier_count;
        char *component = (char *)job->nearest.data + (first + (is_earlier ? job->earlier[e] : 0)) * bytes;
        FF_NO_UNROLL
        for (int i = own.first; is_earlier && i < own.end; i += COPY_BATCH * own.step) {
            uint64_t index[COPY_BATCH];
            FF_UNROLL
            for (int k = 0; k < COPY_BATCH; k++)
                index[k] = i + k * own.step < own.end ? ff_load_bits(component, bytes, (i + k * own.step) * step) : 0;
            FF_UNROLL
            for (int k = 0; k < COPY_BATCH; k++)
                if (i + k * own.step < own.end)
                    earlier[slot_of(tile, own.line, (unsigned)(i + k * own.step))] = index[k];
        }
        __syncthreads();
        FF_NO_UNROLL
        for (int i = own.first; i < own.end; i += own.step) {
            const unsigned from = tile->nearest[slot_of(tile, own.line, (unsigned)i)];
            ff_store_bits(component, bytes, i * step,
                          from == UINT32_MAX ? UINT64_MAX
                          : is_earlier       ? earlier[slot_of(tile, own.line, from)]
                                             : from);
        }
        __syncthreads();
    }
}

#endif
