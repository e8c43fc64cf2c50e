/* Distance transforms, with one line in each SIMD lane.
 *
 * The lower envelope branches differently in each line, so it does not vectorise. While distances
 * are short, a brute-force search of the nearby samples is faster. A band falls back to envelopes
 * once that search has spent its budget. */
#include "kernels/distance/envelope.h"
#include "lib-cpu/simd/planar.h"
#include "plan.h"

enum { BAND = FF_DISTANCE_BAND_BYTES / sizeof(ff_real), WIDTH = BAND / FF_LANES, BLOCK = 4 };

/* The budget is the mean search radius, in samples, that a line may use. */
enum { STEP_BUDGET = 8 * FF_LANES, MARGIN = FF_DISTANCE_MARGIN };

#define INFINITE ff_splat((ff_real)INFINITY)

static void read_band(const ff_distance_job *job, ff_run run, int64_t offset, ff_vec *values) {
    typedef uint8_t bytes __attribute__((vector_size(FF_LANES)));
    if (!job->mask_bytes) {
        run.first = (ff_real *)job->in.data + offset;
        ff_load_run(&run, (ff_planar){(ff_real *)values, BAND});
        for (int64_t v = 0; !job->is_signed && v < job->length * WIDTH; v++)
            values[v] = ff_lanes_choose(INFINITE, ff_magnitude(values[v]), values[v], INFINITE);
    } else if (job->mask_bytes == 1 && run.step == 1 && run.length == BAND) {
        const ff_vec if_set = job->is_signed ? -INFINITE : INFINITE,
                     otherwise = job->is_signed ? INFINITE : ff_splat(0);
        for (int64_t v = 0; v < job->length * WIDTH; v++) {
            const uint8_t *from = (const uint8_t *)job->in.data + offset +
                                  v / WIDTH * run.channel_stride + v % WIDTH * FF_LANES;
            bytes mask;
            memcpy(&mask, from, sizeof mask);
            ff_prefetch(from, 64);
            values[v] = ff_lanes_choose(
                __builtin_convertvector(__builtin_convertvector(mask, ff_int_vec), ff_vec),
                ff_splat(0), if_set, otherwise);
        }
    } else {
        for (int64_t i = 0; i < job->length; i++)
            for (int64_t line = 0; line < run.length; line++)
                ((ff_real *)values)[i * BAND + line] =
                    ff_distance_read(job, offset + i * run.channel_stride + line * run.step);
    }
}

/* A forward and a backward scan. That is exact for L1 and for a mask, where the best earlier sample
 * stays the best until the scan reaches one that is lower at its own position. */
static void sweep(const ff_distance_job *job, ff_vec *least, const ff_vec *cost) {
    const ff_real linear = job->is_euclidean ? 0 : (ff_real)job->spacing,
                  square = job->is_euclidean ? (ff_real)(job->spacing * job->spacing) : 0;
    for (int direction = 1; direction >= -1; direction -= 2) {
        ff_vec source = INFINITE, steps = ff_splat(0);
        for (int64_t left = job->length, i = direction > 0 ? 0 : left - 1; left > 0;
             left--, i += direction) {
            const ff_vec own = cost[i * WIDTH],
                         carried = source +
                                   (job->is_euclidean ? square * (steps * steps) : linear * steps);
            source = ff_lanes_choose(carried, own, own, source);
            steps = ff_where(carried <= own, steps) + 1;
            least[i * WIDTH] = ff_lesser(carried, direction > 0 ? own : least[i * WIDTH]);
        }
    }
}

/* Tries BLOCK offsets in each direction, for BLOCK samples. `before` and `after` point to the
 * lowest index that is read on each side. */
FF_INLINE void search_block(ff_vec best[BLOCK], const ff_vec *before, const ff_vec *after,
                            ff_real square, ff_vec first) {
    FF_UNROLL
    for (int k = 0; k < BLOCK; k++) {
        const ff_vec steps = first + (ff_real)k, extra = square * (steps * steps);
        FF_UNROLL
        for (int i = 0; i < BLOCK; i++)
            best[i] = ff_lesser(
                best[i],
                ff_lesser(before[(i + BLOCK - 1 - k) * WIDTH], after[(i + k) * WIDTH]) + extra);
    }
}

/* Returns how many samples were finished before the budget ran out. */
static int64_t search_neighbours(const ff_distance_job *job, ff_vec *least, ff_vec *cost) {
    const int64_t n = job->length;
    const ff_real square = (ff_real)(job->spacing * job->spacing);
    ff_vec lowest = INFINITE;
    for (int64_t i = 0; i < n; i++) lowest = ff_lesser(lowest, cost[i * WIDTH]);
    for (int64_t i = 0; i < MARGIN; i++) cost[(-1 - i) * WIDTH] = cost[(n + i) * WIDTH] = INFINITE;
    for (int64_t i = 0, budget = ff_min(n, 64) * STEP_BUDGET / BLOCK; i < n;
         i += BLOCK, budget += STEP_BUDGET) {
        ff_vec best[BLOCK], steps = ff_splat(1);
        FF_UNROLL
        for (int k = 0; k < BLOCK; k++) best[k] = cost[(i + k) * WIDTH];
        for (int64_t first = 1; first < i + BLOCK || i + first < n; first += BLOCK) {
            const ff_vec worst =
                ff_greater(ff_greater(best[0], best[1]), ff_greater(best[2], best[3]));
            if (!ff_bits(lowest + square * (steps * steps) < worst)) break;
            if ((budget -= BLOCK) < 0) return i;
            search_block(best, cost + ff_max(i - first - (BLOCK - 1), -MARGIN) * WIDTH,
                         cost + ff_min(i + first, n) * WIDTH, square, steps);
            steps += (ff_real)BLOCK;
        }
        FF_UNROLL
        for (int k = 0; k < BLOCK; k++) least[(i + k) * WIDTH] = best[k];
    }
    return n;
}

static void solve_by_envelopes(const ff_distance_job *shared, ff_vec *least, const ff_vec *cost,
                               int64_t first, double *scratch) {
    ff_distance_job job = *shared;
    job.is_euclidean = true;
    for (int lane = 0; lane < FF_LANES; lane++) {
        ff_envelope envelope = ff_envelope_at(scratch, job.length, 1);
        for (int64_t i = 0; i < job.length; i++)
            ff_envelope_add(&envelope, &job, i, ((const ff_real *)cost)[i * BAND + lane]);
        for (int64_t i = first, entry = 0; i < job.length; i++)
            ((ff_real *)least)[i * BAND + lane] =
                (ff_real)ff_envelope_value(&envelope, &job, i, &entry);
    }
}

static void transform_band(const ff_distance_job *job, int64_t number, void *scratch) {
    const int64_t vectors = job->length * WIDTH, bands = ff_ceil_div(job->count[2], BAND),
                  first = number % bands * BAND;
    const int64_t line = number / bands * job->count[2] + first,
                  lines = ff_min(BAND, job->count[2] - first);
    const int64_t pitch = (job->length + 2 * (int64_t)MARGIN) * WIDTH;
    ff_vec *values = (ff_vec *)scratch + (int64_t)MARGIN * WIDTH, *least = values + pitch,
           *cost = job->is_signed ? least + pitch : values;
    if (lines < BAND) memset(values, 0, (size_t)vectors * sizeof *values);
    const int64_t ahead =
        FF_DISTANCE_BAND_BYTES * (job->out.stride[2] == 1 ? 2 : job->out.stride[2]);
    read_band(job, (ff_run){NULL, lines, job->in.stride[2], job->length, job->in.step, ahead},
              ff_line_offset(job, &job->in, line), values);
    for (int side = 1; side >= (job->is_signed ? -1 : 1); side -= 2) {
        for (int64_t v = 0; job->is_signed && v < vectors; v++)
            cost[v] = ff_side_cost(job, (ff_real)side, values[v]);
        for (int w = 0; w < ff_vectors_in(lines); w++) {
            if (job->mask_bytes || !job->is_euclidean) {
                sweep(job, least + w, cost + w);
                continue;
            }
            const int64_t done = search_neighbours(job, least + w, cost + w);
            if (done < job->length)
                solve_by_envelopes(job, least + w, cost + w, done,
                                   (double *)((ff_vec *)scratch + FF_DISTANCE_BANDS * pitch));
        }
        for (int64_t i = 0; i < vectors; i += WIDTH) {
            for (int64_t v = i; v < i + ff_vectors_in(lines); v++) {
                const ff_vec result = ff_side_result(job, (ff_real)side, least[v]);
                values[v] = job->is_signed
                                ? ff_lanes_choose(least[v], ff_splat(0), result, values[v])
                                : result;
            }
        }
    }
    const ff_run out = {(ff_real *)job->out.data + ff_line_offset(job, &job->out, line),
                        lines,
                        job->out.stride[2],
                        job->length,
                        job->out.step,
                        ahead};
    const ff_planar rows = {(ff_real *)values, BAND};
    ff_store_run(&out, rows, FF_MODE_SET, rows);
}

const ff_distance_table FF_VARIANT(ff_distance, FF_TARGET) = {transform_band, true};
