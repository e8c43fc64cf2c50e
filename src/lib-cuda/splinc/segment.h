/* splinc: the sweeps of a tile. Each thread takes a segment of one line, and finds the state at its
 * start by a warm-up over the samples before it: by then, the initial state has decayed below
 * rounding. Positions count in the direction of the sweep, from one end of the tile. */
#ifndef FF_CUDA_SPLINC_SEGMENT_H
#define FF_CUDA_SPLINC_SEGMENT_H

#include "tile.h"

enum { BATCH = FF_SWEEP_BATCH };

#if FF_REAL_BITS == 32
#define OWN_TYPE f32
#else
#define OWN_TYPE f64
#endif

/* One sweep over one line of a tile. */
typedef struct {
    const ff_splinc_args *args;
    int radius, direction;
    bool circulant;
    ff_real *origin;              /* the sample at position 0 */
    ff_index first;               /* its index in the line */
    int count;                    /* a warm-up wraps around to 0 here */
    int steady_begin, steady_end; /* between these positions, the factors are constant */
} line_sweep;

FF_DEVICE int clamp_position(ff_index position, int count) {
    return position < 0 ? 0 : position < count ? (int)position : count;
}

FF_DEVICE line_sweep line_sweep_of(const ff_splinc_args *args, line_tile tile, int line, int radius,
                                   bool backward, bool circulant) {
    const ff_index n = (ff_index)args->length;
    const int start = backward ? tile.count - 1 : 0;
    const int low = circulant ? 0 : clamp_position(args->head - tile.begin, tile.count);
    const int high =
        circulant ? tile.count : clamp_position(n - args->tail - tile.begin, tile.count);
    const line_sweep s = {args,
                          radius,
                          backward ? -1 : 1,
                          circulant,
                          tile_line(args, line) + start,
                          tile.begin + start,
                          tile.count,
                          backward ? tile.count - high : low,
                          backward ? tile.count - low : high};
    return s;
}

FF_DEVICE ff_recursion factor_row(const line_sweep *s, int row) {
    const ff_real *factors = s->args->constants.OWN_TYPE.factors[s->direction < 0][row];
    ff_recursion recursion = {factors[0], {0}};
    FF_UNROLL
    for (int j = 0; j < FF_SPLINC_MAX_RADIUS; j++) recursion.gain[j] = factors[1 + j];
    return recursion;
}

/* Sweeps whole batches with the steady factors, up to `count` samples or to the first batch with a
 * hole. Returns how many samples it has swept. */
FF_DEVICE int sweep_batches(const line_sweep *s, int position, int count, bool stores,
                            ff_sweep *state) {
    const ff_recursion row = factor_row(s, s->args->steady_row);
    ff_real *samples = s->origin + s->direction * position;
    int done = 0;
    FF_NO_UNROLL
    for (; done + BATCH <= count; done += BATCH, samples += s->direction * BATCH) {
        ff_real result[BATCH];
        ff_sweep next = *state;
        FF_UNROLL
        for (int k = 0; k < BATCH; k++)
            result[k] = ff_sweep_sample(s->radius, &row, samples[s->direction * k], next.past);
        if (!isfinite(result[BATCH - 1])) break;
        *state = next;
        FF_UNROLL
        for (int k = 0; k < BATCH; k++)
            if (stores) samples[s->direction * k] = result[k];
    }
    return done;
}

/* Sweeps any one sample. Returns whether it is finite. */
FF_DEVICE bool sweep_one(const line_sweep *s, int position, bool stores, ff_sweep *state) {
    ff_real *sample = s->origin + s->direction * position, value = *sample;
    if (!isfinite(value)) { /* all that ff_sweep_any_sample does at a hole */
        state->gap += !s->circulant && position == 0 ? FF_WIDE_GAP : 1;
        return false;
    }
    const ff_recursion row = factor_row(
        s, ff_factor_index(s->circulant ? FF_BOUND_DFT : FF_BOUND_ZERO,
                           s->first + s->direction * position, (ff_index)s->args->length));
    value = state->gap > 0 ? ff_sweep_any_sample(s->radius, &row, s->args->constants.OWN_TYPE.lead,
                                                 false, value, state)
                           : ff_sweep_sample(s->radius, &row, value, state->past);
    if (stores) *sample = value;
    return true;
}

/* Sweeps `count` samples. Returns whether the initial state has ceased to matter: a horizon of
 * finite samples has passed, or a wide gap. */
FF_DEVICE bool sweep_range(const line_sweep *s, int position, int count, bool stores,
                           ff_sweep *state) {
    int to_decay = s->args->horizon;
    FF_NO_UNROLL
    while (count > 0) {
        if (s->circulant && position == s->count) position = 0;
        const int steady =
            position < s->steady_begin || state->gap > 0 ? 0 : s->steady_end - position;
        const int done = sweep_batches(s, position, min(steady, count), stores, state);
        const int end = min(position + min(done + BATCH, count), s->count);
        count -= end - position;
        to_decay -= done;
        FF_NO_UNROLL
        for (position += done; position < end; position++) {
            to_decay -= sweep_one(s, position, stores, state);
            if (state->gap >= FF_WIDE_GAP) to_decay = 0;
        }
    }
    return to_decay <= 0;
}

/* The state before `position`. Whole lines with dft wrap around as often as needed. */
FF_DEVICE ff_sweep warm_up(const line_sweep *s, int position) {
    const bool wraps = s->circulant && s->args->halo == 0;
    FF_NO_UNROLL
    for (int wanted = s->args->warm_up;; wanted = s->args->longest_warm_up) {
        const int count = wraps ? wanted : min(wanted, position);
        int from = position - count;
        if (wraps && from < 0) from = s->count - 1 - (-1 - from) % s->count;
        ff_sweep state = {{0}, 0};
        if (sweep_range(s, from, count, false, &state) || count < wanted ||
            wanted == s->args->longest_warm_up)
            return state;
    }
}

/* All the block's threads must call this. It ends in a barrier. */
FF_DEVICE void sweep_tile(const ff_splinc_args *args, line_tile tile, int radius, bool backward,
                          bool circulant) {
    const int line = (int)(threadIdx.x % (unsigned)args->width),
              position = (int)(threadIdx.x / (unsigned)args->width) * args->segment;
    const int count = line < tile.lines ? min(args->segment, tile.count - position) : 0;
    const line_sweep s = line_sweep_of(args, tile, line, radius, backward, circulant);
    ff_sweep state = {{0}, 0};
    if (count > 0) state = warm_up(&s, position);
    __syncthreads();
    sweep_range(&s, position, count, true, &state);
    __syncthreads();
}

#endif
