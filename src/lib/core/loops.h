/* A nest of loops over several arrays at once. A job gets the few loops that its leaves run, and
 * src/lib iterates over the rest, so tensors may have any rank and strides. */
#ifndef FF_LIB_CORE_LOOPS_H
#define FF_LIB_CORE_LOOPS_H

#include "array.h"
#include "indices.h"

#define FF_LOOP_ARRAYS 8
#define FF_INLINE_LOOPS 6

typedef struct {
    int64_t size;
    int64_t stride[FF_LOOP_ARRAYS];
    int64_t rank; /* the sort key: the smallest is innermost */
} ff_loop;

/* Declare it as `FF_SCOPED(ff_loops_release) ff_loops loops = {0}`. */
typedef struct {
    ff_loop *at; /* outermost first */
    int count;
    ff_indices memory; /* that `at` points into */
    ff_loop inline_storage[FF_INLINE_LOOPS];
} ff_loops;

/* Empties the nest, and reserves memory for this many calls of ff_loops_add. */
ff_status ff_loops_reserve(ff_loops *loops, ff_context *ctx, int capacity);
void ff_loops_release(ff_loops *loops);

/* Inserts a loop by its rank. One of size 1 is left out. */
void ff_loops_add(ff_loops *loops, const ff_loop *loop);

/* Merges loops i - 1 and i, if every array has one uniform stride across both. */
bool ff_loops_join(ff_loops *loops, int i);
void ff_loops_join_all(ff_loops *loops);

/* Removes loop i and returns it. An i below 0 gives a loop of size 1. */
ff_loop ff_loops_take(ff_loops *loops, int i);

/* Joins the loops, and moves the three innermost to a job's sizes and its operands' strides. */
void ff_loops_give(ff_loops *loops, int64_t size[3], ff_operand *const *operands, int count);

/* The number of iterations of the nest, and each array's offset in one of them. */
int64_t ff_loops_total(const ff_loops *loops);
void ff_loops_offsets(const ff_loops *loops, int64_t iteration, int64_t offset[FF_LOOP_ARRAYS]);

/* Points each of `count` operands at its array's element for one iteration. */
void ff_loops_move(const ff_loops *loops, int64_t iteration, ff_operand *const *operands,
                   const ff_array *arrays, int count);

/* Lists `count` axes from the largest stride to the smallest, after any of size 1 or
 * stride 0. The rest of the list is 0. */
void ff_sort_axes(int count, const int64_t *size, const int64_t *stride, int order[FF_MAX_DIM]);

#endif
