/* Regularisers: a block's brick, and a thread's run in it. brick_plan.h describes them. */
#ifndef FF_CUDA_REG_BRICK_H
#define FF_CUDA_REG_BRICK_H

#include "args.h"

typedef struct {
    ff_index item, group, origin[3];
    int extent[3];
} ff_brick;

/* Finds a brick of this launch by its number. Returns false if that is past the end of an axis. */
FF_DEVICE bool ff_brick_find(ff_brick *brick, const ff_brick_plan *plan, int64_t item,
                             int64_t number) {
    ff_unsigned digits = (ff_unsigned)number;
    brick->item = (ff_index)item;
    brick->group = ff_take_digit(&digits, plan->groups);
    const int parity = plan->parity[ff_take_digit(&digits, plan->parities)];
    bool exists = true;
    FF_UNROLL
    for (int d = 2; d >= 0; d--) {
        const ff_brick_axis *axis = &plan->axis[d];
        const ff_index pair = d > 0 ? ff_take_digit(&digits, plan->pairs[d]) : (ff_index)digits;
        const ff_index i = 2 * pair + (parity >> d & 1), longer = (ff_index)axis->longer;
        brick->origin[d] = i * axis->extent + (i < longer ? i : longer);
        brick->extent[d] = axis->extent + (i < longer);
        exists &= i < (ff_index)axis->count;
    }
    return exists;
}

/* Positions count from the brick's origin. */
typedef struct {
    int at[3];      /* of the current voxel, which may be outside the brick */
    int begin, end; /* on axis 2 */
} ff_run;

/* The thread's run, at its voxel of colour 0. */
FF_DEVICE ff_run ff_run_open(const ff_brick_plan *plan, int colours) {
    ff_unsigned thread = threadIdx.x;
    ff_run run;
    run.begin = (int)ff_take_digit(&thread, plan->runs) * colours;
    run.end = run.begin + colours;
    run.at[1] = (int)ff_take_digit(&thread, plan->rows);
    run.at[0] = (int)thread;
    const int first_colour =
        (FF_COLOUR_STEP_0 * run.at[0] + FF_COLOUR_STEP_1 * run.at[1]) % colours;
    run.at[2] = first_colour == 0 ? run.begin : run.end - first_colour;
    return run;
}

FF_DEVICE void ff_run_next_colour(ff_run *run) {
    run->at[2] = run->at[2] + 1 < run->end ? run->at[2] + 1 : run->begin;
}

/* Whether the current voxel is in the brick. It is then at `at` in the grid. */
FF_DEVICE bool ff_run_locate(const ff_run *run, const ff_brick *brick, ff_index at[3]) {
    bool is_inside = true;
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        at[d] = brick->origin[d] + run->at[d];
        is_inside &= run->at[d] < brick->extent[d];
    }
    return is_inside;
}

#endif
