/* Mutual information: the SIMD leaves. */
#include "count.h"
#include "kernels/mutual_information/slot.h"
#include "lib-cpu/similarity/gauss_newton_row.h"

static void scan(const ff_mi_wave *wave, const ff_mi_task *task) {
    ff_mi_scan s = ff_mi_scan_start();
    block b;
    for (start_blocks(&b, wave, task); next_block(&b);) {
        for (ptrdiff_t i = 0; i < b.length; i += FF_LANES) {
            const ff_vec x[] = {ff_load(b.x[0] + i), ff_load(b.x[1] + i)};
            ff_mi_scan_add(&s, x, ff_load(b.weight + i));
        }
    }
    const ff_mi_scan all = s;
    for (int lane = 0; lane < FF_LANES; lane++) {
        const ff_mi_extent own = {{{all.ends[0][0][lane], all.ends[0][1][lane]},
                                   {all.ends[1][0][lane], all.ends[1][1][lane]}},
                                  all.heaviest[lane]};
        ff_mi_extent_merge(&task->part->extent, &own);
    }
}

/* For each voxel of a block: its windows, where they start in the table, and the slopes there. */
typedef struct {
    ff_mi_window windows[BLOCK_VECTORS][2];
    int32_t offset[BLOCK];
    ff_mi_slopes slopes[2][BLOCK_VECTORS];
} block_slopes;

FF_INLINE void read_row(ff_vec entries[FF_MI_TAPS], const ff_real *row, const int32_t *offset) {
    FF_OPAQUE(row);
    FF_UNROLL
    for (int column = 0; column < FF_MI_TAPS; column += FF_LANES_128) {
        FF_UNROLL
        for (int j = 0; j < FF_LANES_128; j++) {
            const ff_real *from[FF_VEC128S];
            FF_UNROLL
            for (int s = 0; s < FF_VEC128S; s++) from[s] = row + offset[s * FF_LANES_128 + j];
            entries[column + j] = ff_load_vec128s(from, column, FF_LANES_128);
        }
        ff_transpose(entries + column);
    }
}

FF_INLINE void read_table(const ff_real *table, int bins, const block *b, block_slopes *s,
                          bool wants_a) {
    bool is_known = false; /* whether the last vector's slopes were found */
    for (ptrdiff_t v = 0; v < ff_vectors_in(b->length); v++) {
        if (ff_all(ff_load(b->weight + v * FF_LANES) == 0)) {
            s->slopes[0][v] = s->slopes[1][v] = (ff_mi_slopes){{0}, {0}};
            is_known = false;
            continue;
        }
        if (is_known && repeats(b, v * FF_LANES)) {
            if (wants_a) s->slopes[0][v].first = s->slopes[0][v - 1].first;
            s->slopes[1][v] = s->slopes[1][v - 1];
            continue;
        }
        is_known = true;
        ff_mi_lines lines;
        ff_mi_start_lines(&lines, s->windows[v]);
        FF_UNROLL
        for (int row = 0; row < FF_MI_TAPS; row++) {
            ff_vec entries[FF_MI_TAPS];
            read_row(entries, table + row * bins, &s->offset[v * FF_LANES]);
            ff_mi_add_row(&lines, row, entries);
        }
        if (wants_a)
            s->slopes[0][v].first = ff_mi_slopes_of(lines.line[0], s->windows[v][0].fraction).first;
        s->slopes[1][v] = ff_mi_slopes_of(lines.line[1], s->windows[v][1].fraction);
    }
}

static void find_slopes(const ff_mi_wave *wave, const ff_mi_bins *constants, const block *b,
                        block_slopes *s) {
    const ff_mi_bins bins = *constants;
    const ff_real *table = ff_mi_table(wave, b->task->slot);
    const int size = wave->job.bins;
    const ptrdiff_t vectors = ff_vectors_in(b->length);
    for (ptrdiff_t v = 0; v < vectors; v++) {
        ff_mi_window *windows = s->windows[v];
        windows[0] = ff_mi_locate(&bins, 0, ff_load(b->x[0] + v * FF_LANES));
        windows[1] = ff_mi_locate(&bins, 1, ff_load(b->x[1] + v * FF_LANES));
        const ff_vec first = ff_madd(windows[0].cell, ff_splat((ff_real)size), windows[1].cell);
        const ff_int_vec offset = __builtin_convertvector(first, ff_int_vec);
        memcpy(&s->offset[v * FF_LANES], &offset, sizeof offset);
    }
    if (b->pair->d_a.data || !FF_IS_TUNED) {
        read_table(table, size, b, s, true);
    } else {
        read_table(table, size, b, s, false);
    }
}

/* ff_mi_end, lane by lane. */
typedef struct {
    ff_wide pull, ties;
} wide_end;

static void write_gradient(const ff_mi_job *job, const ff_mi_bins *constants, const block *b,
                           const block_slopes *s, int image, wide_end ends[2]) {
    const ff_mi_bins bins = *constants;
    block_buffer buffer;
    ff_real *out = dense_row(b, ff_mi_output(job, image), &buffer);
    const ff_real *in = b->x[image], *weights = b->weight;
    ff_mi_end_sums sums = {{{0}}, {{0}}};
    for (ptrdiff_t v = 0, vectors = ff_vectors_in(b->length); v < vectors; v++) {
        const ff_vec x = ff_load(in + v * FF_LANES), weight = ff_load(weights + v * FF_LANES);
        const ff_vec derivative =
            s->slopes[image][v].first * ff_mi_chain(&bins, image, x, weight) * bins.unit[image];
        ff_store(out + v * FF_LANES, derivative);
        ff_mi_add_ends(&sums, &bins, image, x, weight, s->windows[v][image], derivative);
    }
    store_row(b, ff_mi_output(job, image), out, &buffer);
    FF_UNROLL
    for (int end = 0; end < 2; end++) {
        FF_UNROLL
        for (int half = 0; half < FF_HALVES; half++) {
            ends[end].pull += ff_widen(sums.pull[end], half);
            ends[end].ties += ff_widen(sums.ties[end], half);
        }
    }
}

static void write_system(const ff_image_pair *pair, const ff_mi_bins *bins, const block *b,
                         const block_slopes *s) {
    block_buffer derivative, curvature;
    const ptrdiff_t vectors = ff_vectors_in(b->length);
    for (ptrdiff_t v = 0; v < vectors; v++) {
        const ff_vec chain = ff_mi_chain(bins, 1, ff_load(b->x[1] + v * FF_LANES),
                                         ff_load(b->weight + v * FF_LANES));
        derivative.vectors[v] = s->slopes[1][v].first * chain;
        curvature.vectors[v] = ff_mi_curvature(bins, s->slopes[1][v], chain);
    }
    derivative.vectors[vectors] = curvature.vectors[vectors] = ff_splat(0);
    ff_index at[3];
    ff_mi_unravel(pair, b->first, at);
    const bool joins_rows = ff_gauss_newton_joins_rows(pair);
    for (ptrdiff_t i = 0, length = 0; i < b->length; i += length) {
        length = joins_rows ? b->length : advance(pair, at, length, b->length - i);
        ff_gauss_newton_run(pair, b->task->item, b->task->channel, at, length, bins->unit[1],
                            derivative.voxels + i, curvature.voxels + i);
    }
}

static void differentiate(const ff_mi_wave *wave, const ff_mi_task *task) {
    const ff_mi_job *job = &wave->job;
    const ff_mi_bins bins = ff_mi_bins_of(wave, task->slot);
    wide_end ends[2][2] = {0};
    block_slopes slopes;
    block b;
    for (start_blocks(&b, wave, task); next_block(&b);) {
        find_slopes(wave, &bins, &b, &slopes);
        if (job->pair.gradient.data) write_system(&job->pair, &bins, &b, &slopes);
        for (int image = 0; image < 2; image++)
            if (ff_mi_output(job, image)->data)
                write_gradient(job, &bins, &b, &slopes, image, ends[image]);
    }
    for (int image = 0; image < 2; image++) {
        for (int end = 0; end < 2; end++) {
            for (int lane = 0; lane < FF_WIDE_LANES; lane++) {
                task->part->ends[image][end].pull += ends[image][end].pull[lane];
                task->part->ends[image][end].ties += ends[image][end].ties[lane];
            }
        }
    }
}

static void correct_ends(const ff_mi_wave *wave, const ff_mi_task *task, int image,
                         const double correction[2]) {
    const ff_mi_bins bins = ff_mi_bins_of(wave, task->slot);
    const ff_operand *output = ff_mi_output(&wave->job, image);
    const ff_real low = (ff_real)correction[FF_MI_LOW], high = (ff_real)correction[FF_MI_HIGH];
    block_buffer buffer;
    block b;
    for (start_blocks(&b, wave, task); next_block(&b);) {
        ff_real *out = load_row(&b, output, &buffer);
        for (ptrdiff_t i = 0; i < b.length; i += FF_LANES) {
            const ff_vec x = ff_load(b.x[image] + i), weight = ff_load(b.weight + i);
            const ff_vec change =
                ff_where(ff_mi_is_tie(&bins, image, FF_MI_LOW, x, weight) > 0, ff_splat(low)) +
                ff_where(ff_mi_is_tie(&bins, image, FF_MI_HIGH, x, weight) > 0, ff_splat(high));
            ff_store(out + i, ff_load(out + i) + change);
        }
        store_row(&b, output, out, &buffer);
    }
}

const ff_mutual_information_table FF_VARIANT(ff_mutual_information, FF_TARGET) = {
    scan, count, differentiate, correct_ends};
