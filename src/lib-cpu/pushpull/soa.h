/* Structure-of-arrays (SoA) buffers: one number for each point of a block, in whole vectors. Arrays
 * with any strides are copied to and from these, so that the stages in between see one layout. */
#ifndef FF_CPU_PUSHPULL_SOA_H
#define FF_CPU_PUSHPULL_SOA_H

#include "lib-cpu/simd/transpose.h"
#include "point.h"

enum { FF_BLOCK_VECTORS = FF_BLOCK_POINTS / FF_LANES };

/* Point i of row r has slot r * ff_row_slots(block) + i. Loads repeat a row's last point in the
 * slots that pad it. */
typedef union {
    ff_vec vec[FF_BLOCK_VECTORS];
    ff_narrowed narrowed[FF_BLOCK_POINTS / FF_WIDE_LANES];
    ff_real at[FF_BLOCK_POINTS];
} ff_soa;

typedef union {
    ff_wide vec[FF_BLOCK_POINTS / FF_WIDE_LANES];
    double at[FF_BLOCK_POINTS];
} ff_wide_soa;

FF_INLINE ff_wide ff_widen(const ff_soa *buffer, int w) {
    return __builtin_convertvector(buffer->narrowed[w], ff_wide);
}

FF_INLINE int ff_row_slots(const ff_block *block) {
    return (block->length + FF_LANES - 1) & -FF_LANES;
}

FF_INLINE ff_index ff_row_offset(const ff_operand *operand, const ff_block *block, int row) {
    return ff_point_offset(operand, ff_block_point(block, row, 0));
}

/* The elements of each point that go to SoA buffers: `count` of them, from `offset`, `stride`
 * apart. */
typedef struct {
    const ff_operand *operand;
    ff_index offset, stride;
    int count;
} ff_selection;

typedef enum { FF_PLANAR = 1, FF_PAIRS = 2, FF_TRIPLES = 3, FF_SCATTERED } ff_packing;

FF_INLINE ff_packing ff_packing_of(ff_selection selection) {
    const int64_t step = selection.operand->stride[2];
    if (step == 1) return FF_PLANAR;
    return selection.stride == 1 && step == selection.count && step <= 3 ? (ff_packing)step
                                                                         : FF_SCATTERED;
}

/* Copies a partial vector of points, `count` elements each, and repeats the last. It returns
 * `to`. */
FF_INLINE ff_real *ff_pad_vector(ff_real *to, const ff_real *from, int count, int points) {
    for (ptrdiff_t i = 0; i < FF_LANES; i++)
        memcpy(to + i * count, from + ff_min(i, points - 1) * count, count * sizeof *to);
    return to;
}

FF_INLINE void ff_load_packed(const ff_real *from, int count, int vectors, ff_soa *buffers,
                              int first) {
    for (ptrdiff_t v = first; v < first + vectors; v++, from += count * FF_LANES) {
        ff_vec x[3];
        ff_load_interleaved(from, count, x);
        FF_UNROLL
        for (int c = 0; c < count; c++) buffers[c].vec[v] = x[c];
    }
}

FF_INLINE void ff_store_packed(ff_real *to, int count, int vectors, const ff_soa *buffers,
                               int first) {
    for (ptrdiff_t v = first; v < first + vectors; v++, to += count * FF_LANES) {
        ff_vec x[3];
        FF_UNROLL
        for (int c = 0; c < count; c++) x[c] = buffers[c].vec[v];
        ff_store_interleaved(to, count, x);
    }
}

/* The offsets of a vector of points `step` apart, of which only the first `points` exist. */
FF_INLINE void ff_lane_offsets(ff_index step, int points, ff_index offset[FF_LANES]) {
    for (int i = 0; i < FF_LANES; i++) offset[i] = (i < points ? i : points - 1) * step;
}

/* One vector of points at any offsets. */
static void ff_load_scattered(const ff_real *from, const ff_index *offset, ff_selection selection,
                              ff_soa *buffers, int v) {
    ff_vec x[FF_LANES_128];
    int c = 0;
    for (; selection.stride == 1 && c + FF_LANES_128 <= selection.count; c += FF_LANES_128) {
        ff_load_across(from + c, offset, FF_LANES_128, x);
        FF_UNROLL
        for (int e = 0; e < FF_LANES_128; e++) buffers[c + e].vec[v] = x[e];
    }
    for (; c < selection.count; c++) {
        ff_load_across(from + c * selection.stride, offset, 1, x);
        buffers[c].vec[v] = x[0];
    }
}

/* Whether memory is contiguous from row to row of the block, rather than along its rows. Each
 * column of the block is then one contiguous run, or one for each buffer, which is transposed 128
 * bits at a time. */
FF_INLINE bool ff_is_column_major(const ff_block *block, ff_selection selection) {
    const int64_t down = selection.operand->stride[1];
    return block->rows % FF_LANES_128 == 0 && block->length % FF_LANES == 0 &&
           (down == 1 || (down == selection.count && selection.stride == 1));
}

FF_INLINE void ff_copy_column_major(const ff_block *block, ff_selection selection, ff_soa *buffers,
                                    bool store) {
    const ff_index step = (ff_index)selection.operand->stride[2];
    const int together = (int)selection.operand->stride[1], vectors = block->length / FF_LANES;
    ff_real *data = (ff_real *)selection.operand->data +
                    (ff_row_offset(selection.operand, block, 0) + selection.offset);
    ff_index offset[FF_LANES];
    ff_lane_offsets(step, FF_LANES, offset);
    for (int first = 0; first < selection.count; first += together) {
        for (int v = 0; v < vectors; v++) {
            ff_real *run = data + (first * selection.stride + v * FF_LANES * step);
            for (int e = 0, c = 0, w = v; e < block->rows * together; e += FF_LANES_128) {
                ff_vec x[FF_LANES_128];
                if (!store) ff_load_across(run + e, offset, FF_LANES_128, x);
                FF_UNROLL
                for (int j = 0; j < FF_LANES_128; j++) {
                    ff_vec *slot = &buffers[first + c].vec[w];
                    *(store ? &x[j] : slot) = store ? *slot : x[j];
                    if (++c == together) c = 0, w += vectors;
                }
                if (store) ff_store_across(run + e, offset, FF_LANES_128, x);
            }
        }
    }
}

static void ff_load_strided_soa(const ff_block *block, ff_selection selection, ff_soa *buffers) {
    if (ff_is_column_major(block, selection)) {
        ff_copy_column_major(block, selection, buffers, false);
        return;
    }
    const ff_index step = (ff_index)selection.operand->stride[2];
    const ff_packing packing = ff_packing_of(selection);
    const int whole = block->length / FF_LANES, vectors = ff_row_slots(block) / FF_LANES;
    ff_index offset[FF_LANES], last_offset[FF_LANES];
    const int first_scattered = packing == FF_SCATTERED ? 0 : whole;
    if (first_scattered < vectors) {
        ff_lane_offsets(step, (int)ff_min(block->length, FF_LANES), offset);
        ff_lane_offsets(step, block->length - (vectors - 1) * FF_LANES, last_offset);
    }

    for (int row = 0, v = 0; row < block->rows; row++, v += vectors) {
        const ff_real *from = (const ff_real *)selection.operand->data +
                              (ff_row_offset(selection.operand, block, row) + selection.offset);
        if (packing == FF_TRIPLES) ff_load_packed(from, 3, whole, buffers, v);
        if (packing == FF_PAIRS) ff_load_packed(from, 2, whole, buffers, v);
        for (int c = 0; packing == FF_PLANAR && c < selection.count; c++)
            ff_load_packed(from + c * selection.stride, 1, whole, &buffers[c], v);
        for (int i = first_scattered; i < vectors; i++)
            ff_load_scattered(from + i * FF_LANES * step, i < whole ? offset : last_offset,
                              selection, buffers, v + i);
    }
}

/* Stores `vectors` vectors of points, 128 bits of each at a time. It returns how many buffers that
 * covered. */
static int ff_store_scattered(ff_real *to, ff_selection selection, int vectors,
                              const ff_soa *buffers, int first) {
    if (selection.stride != 1 || selection.count < FF_LANES_128 || vectors == 0) return 0;
    const ff_index step = (ff_index)selection.operand->stride[2];
    ff_index offset[FF_LANES];
    ff_lane_offsets(step, FF_LANES, offset);
    for (int i = 0; i < vectors; i++) {
        for (int c = 0; c + FF_LANES_128 <= selection.count; c += FF_LANES_128) {
            ff_vec x[FF_LANES_128];
            FF_UNROLL
            for (int e = 0; e < FF_LANES_128; e++) x[e] = buffers[c + e].vec[first + i];
            ff_store_across(to + (i * FF_LANES * step + c), offset, FF_LANES_128, x);
        }
    }
    return selection.count & -FF_LANES_128;
}

static void ff_store_soa(const ff_block *block, ff_selection selection, const ff_soa *buffers) {
    const ff_index step = (ff_index)selection.operand->stride[2];
    const ff_packing packing = ff_packing_of(selection);
    const int whole = block->length / FF_LANES, vectors = ff_row_slots(block) / FF_LANES;
    for (int row = 0, v = 0; row < block->rows; row++, v += vectors) {
        ff_real *to = (ff_real *)selection.operand->data +
                      (ff_row_offset(selection.operand, block, row) + selection.offset);
        int stored = selection.count;
        if (packing == FF_TRIPLES) ff_store_packed(to, 3, whole, buffers, v);
        if (packing == FF_PAIRS) ff_store_packed(to, 2, whole, buffers, v);
        if (packing == FF_SCATTERED) stored = ff_store_scattered(to, selection, whole, buffers, v);
        for (int c = 0; c < selection.count; c++) {
            ff_real *first = to + c * selection.stride;
            if (packing == FF_PLANAR) ff_store_packed(first, 1, whole, &buffers[c], v);
            for (int i = c < stored ? whole * FF_LANES : 0; i < block->length; i++)
                first[i * step] = buffers[c].at[v * FF_LANES + i];
        }
    }
}

/* Stores the buffers, or adds them to the array. It may overwrite the buffers. */
static void ff_write_strided_soa(const ff_block *block, ff_selection selection, ff_soa *buffers,
                                 bool add) {
    for (int c = 0; add && c < selection.count; c++) {
        ff_soa old;
        ff_load_strided_soa(
            block, (ff_selection){selection.operand, selection.offset + c * selection.stride, 0, 1},
            &old);
        for (int v = 0; v < block->rows * ff_row_slots(block) / FF_LANES; v++)
            buffers[c].vec[v] += old.vec[v];
    }
    if (ff_is_column_major(block, selection)) {
        ff_copy_column_major(block, selection, buffers, true);
    } else {
        ff_store_soa(block, selection, buffers);
    }
}

/* The commonest case is contiguous rows of whole vectors. It returns false for any other. */
FF_INLINE bool ff_try_copy_rows(const ff_block *block, ff_selection selection, ff_soa *buffers,
                                bool store) {
    const ff_operand *operand = selection.operand;
    if (operand->stride[2] != 1 || block->length % FF_LANES != 0) return false;
    ff_real *first =
        (ff_real *)operand->data + (ff_row_offset(operand, block, 0) + selection.offset);
    const ptrdiff_t length = block->length, rows = block->rows, down = operand->stride[1];
    for (int c = 0; c < selection.count; c++) {
        ff_vec *slot = buffers[c].vec;
        for (ptrdiff_t row = 0; row < rows; row++) {
            ff_real *data = first + (c * selection.stride + row * down);
            for (ptrdiff_t i = 0; i < length; i += FF_LANES, slot++) {
                if (store) ff_store(data + i, *slot);
                if (!store) *slot = ff_load(data + i);
            }
        }
    }
    return true;
}

FF_INLINE void ff_load_soa(const ff_block *block, ff_selection selection, ff_soa *buffers) {
    if (!ff_try_copy_rows(block, selection, buffers, false))
        ff_load_strided_soa(block, selection, buffers);
}

FF_INLINE void ff_write_soa(const ff_block *block, ff_selection selection, ff_soa *buffers,
                            bool add) {
    if (add || !ff_try_copy_rows(block, selection, buffers, true))
        ff_write_strided_soa(block, selection, buffers, add);
}

/* Coordinates may have the other float type. */
#if FF_REAL_BITS == 32
typedef double ff_other_real;
#else
typedef float ff_other_real;
#endif

static void ff_load_other_real(const ff_block *block, const ff_operand *operand, ff_index offset,
                               ff_wide_soa *buffer) {
    typedef ff_other_real lanes __attribute__((vector_size(FF_WIDE_LANES * sizeof(ff_other_real))));
    const ff_index step = (ff_index)operand->stride[2];
    const int slots = ff_row_slots(block);
    for (int row = 0; row < block->rows; row++) {
        const ff_other_real *from =
            (const ff_other_real *)operand->data + (ff_row_offset(operand, block, row) + offset);
        int i = 0;
        for (; i + FF_WIDE_LANES <= block->length; i += FF_WIDE_LANES) {
            lanes x = {0};
            if (step == 1) {
                memcpy(&x, from + i, sizeof x);
            } else {
                FF_UNROLL
                for (int lane = 0; lane < FF_WIDE_LANES; lane++) x[lane] = from[(i + lane) * step];
            }
            buffer->vec[(row * slots + i) / FF_WIDE_LANES] = __builtin_convertvector(x, ff_wide);
        }
        for (; i < slots; i++)
            buffer->at[row * slots + i] = from[ff_min(i, block->length - 1) * step];
    }
}

static void ff_write_other_real(const ff_block *block, const ff_operand *operand, ff_index offset,
                                const ff_wide_soa *buffer, bool add) {
    for (int row = 0; row < block->rows; row++) {
        const ff_index first = ff_row_offset(operand, block, row) + offset;
        for (int i = 0; i < block->length; i++)
            ff_store_float(operand->data, 8 * sizeof(ff_other_real),
                           first + i * (ff_index)operand->stride[2],
                           buffer->at[row * ff_row_slots(block) + i], add);
    }
}

#endif
