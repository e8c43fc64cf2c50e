/* Distance transforms on CUDA: the pass that reads a mask. Lines are packed into bits, and each
 * sample finds the nearest edge on either side by counting zero bits. */
#ifndef FF_CUDA_DISTANCE_MASK_H
#define FF_CUDA_DISTANCE_MASK_H

#include "bands.h"

/* This position and its negative are further from any sample than a line is long. */
enum { NO_EDGE = 1 << 30 };

/* Bit k tells whether element k of `count` is nonzero. */
FF_DEVICE uint32_t read_nonzeros(const char *mask, int bytes, int64_t step, int count) {
    uint32_t nonzeros = 0;
    if (bytes == 1 && count == FF_MASK_BAND) {
        FF_UNROLL
        for (int k = 0; k < FF_MASK_BAND; k++, mask += step)
            if (*mask) nonzeros |= 1U << k;
        return nonzeros;
    }
    FF_UNROLL_BY(4)
    for (int k = 0; k < count; k++, mask += step * bytes)
        if (ff_load_bits(mask, bytes, 0)) nonzeros |= 1U << k;
    return nonzeros;
}

FF_DEVICE void pack_mask(const ff_distance_args *args, ff_mask_band *tile, int64_t first_line) {
    const ff_distance_job *job = &args->job;
    const int line = line_of_bands(args), bytes = job->mask_bytes;
    /* Past the last line, the tile repeats it. */
    const int64_t offset =
        ff_line_offset(job, &job->in, ff_min(first_line + line, ff_distance_lines(job) - 1));
    FOR_EACH_BAND(band, args) {
        const int begin = band * FF_MASK_BAND, count = min((int)job->length - begin, FF_MASK_BAND);
        const char *mask = (const char *)job->in.data + (offset + begin * job->in.step) * bytes;
        const uint32_t previous = ff_load_bits(mask, bytes, band > 0 ? -job->in.step : 0) != 0,
                       nonzeros = read_nonzeros(mask, bytes, job->in.step, count);
        const uint32_t edges =
            (nonzeros ^ (nonzeros << 1 | previous)) & UINT32_MAX >> (FF_MASK_BAND - count);
        const ff_mask_band packed = {nonzeros, edges,
                                     edges ? begin + 31 - __clz((int)edges) : -NO_EDGE,
                                     edges ? begin + __ffs((int)edges) - 1 : NO_EDGE};
        tile[band_index(args, line, band)] = packed;
    }
    __syncthreads();
}

/* Extends last_edge and first_edge from a band's own edges to those of the whole line. */
FF_DEVICE void scan_edges(const ff_distance_args *args, ff_mask_band *tile) {
    const int line = line_of_bands(args);
    for (int span = 1; span < args->bands; span *= 2) {
        FOR_EACH_BAND(band, args) {
            ff_mask_band *own = &tile[band_index(args, line, band)];
            const int before = scan_partner(args, false, band, span),
                      after = scan_partner(args, true, band, span);
            if (before >= 0 && own->last_edge < 0)
                own->last_edge = tile[band_index(args, line, before)].last_edge;
            if (after >= 0 && own->first_edge == NO_EDGE)
                own->first_edge = tile[band_index(args, line, after)].first_edge;
        }
        __syncthreads();
    }
}

/* What the samples of one band need: its bits, and the nearest edges outside it. */
FF_DEVICE ff_mask_band surroundings(const ff_distance_args *args, const ff_mask_band *tile,
                                    int line, int band) {
    ff_mask_band around = tile[band_index(args, line, band)];
    around.last_edge = band > 0 ? tile[band_index(args, line, band - 1)].last_edge : -NO_EDGE;
    around.first_edge =
        band + 1 < args->bands ? tile[band_index(args, line, band + 1)].first_edge : NO_EDGE;
    return around;
}

/* The signed number of steps from sample i to the nearest one on the other side of an edge. */
FF_DEVICE int steps_across_edge(ff_mask_band around, int i) {
    const int bit = i & (FF_MASK_BAND - 1);
    const uint32_t behind = around.edges << (31 - bit), ahead = around.edges >> 1 >> bit;
    const int back = 1 + (behind ? __clz((int)behind) : i - around.last_edge),
              forward = ahead ? __ffs((int)ahead) : around.first_edge - i;
    return back <= forward ? -back : forward;
}

/* With adjacent lines, a thread writes whole bands. Otherwise it writes some samples of each. */
FF_DEVICE void write_distances(const ff_distance_args *args, const ff_mask_band *tile,
                               int64_t first_line, bool with_nearest) {
    const ff_distance_job *job = &args->job;
    const thread_samples own = samples_of_thread(args, first_line);
    const int step = args->is_transposed ? 1 : own.step;
    const int skipped = args->is_transposed ? (own.step - 1) * FF_MASK_BAND : 0;
    const ff_real spacing = spacing_of(args);
    const ff_real if_zero = job->is_signed ? 1 : 0, if_nonzero = job->is_signed ? -1 : 1;
    const bool is_squared = job->is_euclidean && !job->takes_root;
    ff_real *start = sample_address(job, &job->out, first_line + own.line, 0);
    int64_t stride = step * job->out.step;
    FF_HIDE_INDEX(stride);
    const int index_bytes = job->nearest_bytes == 4 ? 4 : 8;
    const int64_t nearest = ff_line_offset(job, &job->nearest, first_line + own.line);
    for (int i = own.first * (args->is_transposed ? FF_MASK_BAND : 1); i < own.end; i += skipped) {
        const ff_mask_band around = surroundings(args, tile, own.line, i / FF_MASK_BAND);
        const int end = min((i | (FF_MASK_BAND - 1)) + 1, own.end);
        FF_NO_UNROLL
        for (ff_real *out = start + i * job->out.step; i < end; i += step, out += stride) {
            FF_HIDE_GLOBAL(out);
            const ff_real sign =
                around.nonzeros >> (i & (FF_MASK_BAND - 1)) & 1 ? if_nonzero : if_zero;
            const int steps = sign != 0 ? steps_across_edge(around, i) : 0;
            const bool is_found = abs(steps) < own.end;
            const ff_real length = is_found ? spacing * (ff_real)abs(steps) : (ff_real)INFINITY;
            *out = sign * (is_squared ? length * length : length);
            if (with_nearest)
                ff_store_bits(job->nearest.data, index_bytes, nearest + i * job->nearest.step,
                              (uint64_t)(int64_t)(is_found ? i + steps : -1));
        }
    }
    __syncthreads();
}

FF_DEVICE void transform_masks(const ff_distance_args *args) {
    ff_mask_band *tile =
        (ff_mask_band *)(args->workspace ? workspace_tile(args) : ff_shared_memory());
    FOR_EACH_TILE(first_line, args) {
        pack_mask(args, tile, first_line);
        scan_edges(args, tile);
        if (args->job.nearest.data) {
            write_distances(args, tile, first_line, true);
        } else {
            write_distances(args, tile, first_line, false);
        }
    }
}

#endif
