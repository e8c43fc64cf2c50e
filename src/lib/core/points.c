#include "points.h"

ff_status ff_points_check(const ff_array array[FF_POINTS_ARRAYS], int64_t ndim, const char *name) {
    const ff_array *in = &array[FF_POINTS_IN];
    if (in->rank == 0 || ff_size(in, 1) != ndim)
        return FF_FAIL(FF_ERROR_SHAPE,
                       "points: shape is %s, expected a last axis of %" PRId64 ", as in %s",
                       ff_shape_of(in).text, ndim, name);
    FF_TRY(ff_check_leading_shape(&array[FF_POINTS_DISTANCE], 0, in, 1));
    return ff_check_leading_shape(&array[FF_POINTS_FOUND], 0, in, 1);
}

ff_status ff_points_describe(ff_points *points, ff_loops *loops, ff_context *ctx,
                             const ff_array array[FF_POINTS_ARRAYS]) {
    FF_TRY(ff_loops_reserve(loops, ctx, array->rank));
    for (int back = array->rank; back > 0; back--) {
        ff_loop loop = {ff_size(array, back), {0}, ff_abs(ff_stride(array, back))};
        for (int a = 0; a < FF_POINTS_ARRAYS; a++)
            loop.stride[a] = ff_stride(&array[a], back + (a == FF_POINTS_IN));
        ff_loops_add(loops, &loop);
    }
    for (int a = 0; a < FF_POINTS_ARRAYS; a++) {
        points->array[a] = ff_operand_of(&array[a]);
        points->bits[a] = array[a].bits;
    }
    ff_loops_give(loops, points->size,
                  (ff_operand *const[]){points->array, points->array + 1, points->array + 2},
                  FF_POINTS_ARRAYS);
    return FF_OK;
}

void ff_points_move(ff_points *points, const ff_loops *loops, int64_t iteration,
                    const ff_array array[FF_POINTS_ARRAYS]) {
    ff_loops_move(loops, iteration,
                  (ff_operand *const[]){points->array, points->array + 1, points->array + 2}, array,
                  FF_POINTS_ARRAYS);
}
