/* pushpull: summing a tile of points in its box, in shared memory, and adding that to the field.
 *
 * Shared-memory atomics are far faster on 32-bit integers than on floats, so a voxel is summed in
 * fixed point, in a high and a low word, on a scale set by the tile's largest value. Each voxel
 * then costs one global atomic. */
#ifndef FF_CUDA_PUSHPULL_BOX_SUM_H
#define FF_CUDA_PUSHPULL_BOX_SUM_H

#include "box.h"
#include "stencil.h"
#include "target.h"

enum {
    FF_HIGH_WORD_BITS = 29 - FF_BOX_POINT_BITS,
    FF_LOW_WORD_BITS = 31 - FF_BOX_POINT_BITS,
    FF_BOX_MIN_EXPONENT = -80 /* keeps every scale a normal float */
};

FF_DEVICE float ff_power_of_two(int exponent) {
    return __int_as_float((exponent + 127) << 23);
}

FF_DEVICE void ff_box_clear(const ff_box *box, ff_box_shared *shared) {
    const float4 zeros = {0, 0, 0, 0};
    FF_NO_UNROLL
    for (int v = 4 * (int)threadIdx.x; v < box->rows * box->extent[2]; v += 4 * FF_BLOCK_THREADS)
        *(float4 *)&shared->high_word[v] = *(float4 *)&shared->low_word[v] = zeros;
}

/* The tile's finite values are below 2 to the power of the result. All the block's threads must
 * call this. */
FF_DEVICE int ff_box_exponent(ff_box_shared *shared, const ff_box_point *points) {
    float largest = 0;
    FF_UNROLL
    for (int k = 0; k < FF_BOX_STEPS; k++)
        if (fabsf(points[k].value) < INFINITY) largest = fmaxf(largest, fabsf(points[k].value));
    atomicMax(&shared->largest, __float_as_int(largest));
    __syncthreads();
    const int rounding =
        1 << (24 - FF_HIGH_WORD_BITS); /* or a value could round up to that power */
    return max(((shared->largest + rounding) >> 23) - 126, FF_BOX_MIN_EXPONENT);
}

/* Whether the point is in the box, and the box's scale keeps every bit of its value. */
FF_DEVICE bool ff_box_accepts(int exponent, const ff_box_point *point) {
    const float least = ff_power_of_two(exponent - FF_HIGH_WORD_BITS - FF_LOW_WORD_BITS + 23);
    return point->corner >= 0 && fabsf(point->value) >= least && fabsf(point->value) < INFINITY;
}

/* Adding a small float to a constant rounds it to an integer in the low bits, with no conversion.
 * The high word's constant is 2, whose bits are 2^30: they are left in, and the word is read modulo
 * 2^30. Floats are twice as dense below 2 as above, so the scale depends on the sign. The low word
 * takes what has been rounded off, by a constant that is subtracted again. */
typedef struct {
    float scaled, low_rounder;
} ff_fixed_value;

/* Adds a * b, where b is not negative. */
FF_DEVICE void ff_box_add_product(unsigned *high_word, float a, float b, float low_rounder) {
    const float high = fmaf(a, b, 2);
    const float low = fmaf(a, b, (2 + low_rounder) - high);
    atomicAdd(high_word, (unsigned)__float_as_int(high));
    atomicAdd(high_word + FF_BOX_VOXELS,
              (unsigned)(__float_as_int(low) - __float_as_int(low_rounder)));
}

/* Adds the first plane, and moves on to the next. */
FF_DEVICE void ff_box_add_plane(ff_leaf leaf, const ff_box *box, unsigned **plane,
                                ff_fixed_value value, ff_stencil *stencil) {
    unsigned *row = *plane;
    FF_UNROLL
    for (int j = 0; j < ff_stencil_taps(leaf, 1); j++, row += box->extent[2]) {
        const float in_row =
            value.scaled * stencil->tap[0][0].weight[0] * stencil->tap[1][j].weight[0];
        FF_UNROLL
        for (int k = 0; k < ff_stencil_taps(leaf, 2); k++)
            ff_box_add_product(&row[k], in_row, stencil->tap[2][k].weight[0], value.low_rounder);
    }
    *plane += box->extent[1] * box->extent[2];
    FF_ROTATE(ff_tap, stencil->tap[0], ff_stencil_taps(leaf, 0));
}

FF_DEVICE void ff_box_add(ff_leaf leaf, const ff_box *box, ff_box_shared *shared, int exponent,
                          const ff_box_point *point) {
    ff_stencil stencil;
    ff_stencil_weigh(leaf, 0, point->u, &stencil);
    const float ulp = point->value < 0 ? 0x1p-23F : 0x1p-22F;
    const ff_fixed_value value = {point->value * ff_power_of_two(FF_HIGH_WORD_BITS - exponent) *
                                      ulp,
                                  ulp * (0x1.8p23F / (1 << FF_LOW_WORD_BITS))};
    unsigned *plane = &shared->high_word[point->corner];
    FF_REPEAT(leaf.ndim < 3 || leaf.order <= 3, ff_stencil_taps(leaf, 0),
              ff_box_add_plane(leaf, box, &plane, value, &stencil))
}

/* x * unit, for a normal x and a unit that is a power of two or its negative. A conversion would
 * take the float64 pipeline. */
FF_DEVICE double ff_widen(float x, float unit) {
    const int bits = __float_as_int(x), unit_bits = __float_as_int(unit);
    const unsigned high = ((unsigned)(bits >> 3) & 0x8fffffffU) +
                          (((unsigned)(unit_bits >> 3) & 0x8fffffffU) + ((1023 - 2 * 127) << 20));
    return __hiloint2double((int)high, (int)((unsigned)bits << 29));
}

/* Adds every `step`-th row of one column, from row `first`. */
FF_DEVICE void ff_box_flush_column(bool accumulates, const ff_pushpull_args *args,
                                   const ff_box *box, const ff_box_shared *shared, int column,
                                   int first, int step, ff_index offset, float unit) {
    const unsigned *high_word = &shared->high_word[first * box->extent[2] + column];
    const char *sums = ff_step(args->target.data, offset, sizeof(double));
    FF_HIDE_GLOBAL(sums);
    FF_NO_UNROLL
    for (const ff_box_row *next = &shared->row[first]; next < &shared->row[box->rows];
         next += step, high_word += step * box->extent[2]) {
        const ff_box_row row = *next;
        const float sum = ((float)(int)(*high_word << 2) * (1 << (FF_LOW_WORD_BITS - 2)) +
                           (float)(int)high_word[FF_BOX_VOXELS]) *
                          row.sign;
        double *voxel = (double *)ff_step(sums, row.offset, sizeof(double));
        const double wide = ff_widen(sum, unit);
        if (!accumulates) {
            ff_target_add(args, offset + row.offset, sum * unit);
        } else if (sum != 0) {
            atomicAdd(voxel, wide);
        }
    }
}

/* Consecutive threads take consecutive voxels, and each stays in one column. */
FF_DEVICE void ff_box_flush(int ndim, const ff_pushpull_args *args, const ff_box *box,
                            const ff_box_shared *shared, int exponent, ff_index channel) {
    const int width = box->extent[2], first = ff_small_quotient((int)threadIdx.x, width);
    const int step = max(ff_small_quotient(FF_BLOCK_THREADS, width), 1);
    if (first >= min(step, box->rows)) return;
    const float unit = ff_power_of_two(exponent - FF_HIGH_WORD_BITS - FF_LOW_WORD_BITS);
    FF_NO_UNROLL
    for (int column = (int)threadIdx.x - first * width; column < width;
         column += FF_BLOCK_THREADS) {
        const ff_box_row folded = ff_box_fold(ndim, args, box, 2, column);
        const ff_index offset = ff_target_channel(args, channel) + folded.offset;
        const float signed_unit = folded.sign * (args->job.negate ? -unit : unit);
        if (folded.sign == 0) continue;
        if (args->pass.kind == FF_PASS_ACCUMULATOR) {
            ff_box_flush_column(true, args, box, shared, column, first, step, offset, signed_unit);
        } else {
            ff_box_flush_column(false, args, box, shared, column, first, step, offset, signed_unit);
        }
    }
}

#endif
