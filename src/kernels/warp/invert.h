/* Inverts a field's map at a run of points, with the Newton iteration of deform. */
#ifndef FF_KERNELS_WARP_INVERT_H
#define FF_KERNELS_WARP_INVERT_H

#include "field.h"
#include "kernels/deform/invert.h"

/* Sets the displacement of the map at a point, and returns the map's Jacobian. The displacement is
 * replicated beyond the grid. That starts at the outer edges, if the forward map is defined and
 * invertible in the last half voxel, and otherwise at the centres of the end voxels. */
FF_INLINE ff_jacobian ff_continued_map(const ff_point_job *job, ff_cell_cache *cache,
                                       const ff_lanes point[3], ff_lanes displacement[3]) {
    const ff_field_map *field = &job->field;
    const double margin = field->holds_positions || job->inverse.extrapolates ? 0 : 0.5;
    ff_lanes on_grid[3], on_centres[3], value[3];
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        const double last = (double)(field->size[d] - 1);
        on_grid[d] = ff_lanes_clamp(point[d], -margin, last + margin);
        on_centres[d] = ff_lanes_clamp(point[d], 0, last);
    }
    const ff_jacobian cell =
        ff_field_interpolate(field, job->ndim, &job->inverse.trend, cache, on_centres, value);
    const ff_lanes zero = ff_lanes_of(0);
    ff_jacobian jacobian;
    FF_UNROLL
    for (int d = 0; d < 3; d++) {
        const ff_lanes past_centres = point[d] - on_centres[d], past_grid = point[d] - on_grid[d];
        ff_lanes gradient[3];
        FF_UNROLL
        for (int c = 0; c < 3; c++)
            gradient[c] = ff_lanes_choose(past_centres * past_centres, zero, zero,
                                          cell.at[c][d] - (double)(c == d));
        FF_UNROLL
        for (int c = 0; c < 3; c++)
            jacobian.at[c][d] =
                ff_lanes_choose(past_grid * past_grid, zero, ff_lanes_of(c == d),
                                ff_add_row_product(ff_lanes_of(field->by_point.m[c][d]),
                                                   field->by_value.m[c], gradient));
        displacement[d] = ff_add_row_product(ff_affine_row(field->by_point.m[d], on_grid),
                                             field->by_value.m[d], value) -
                          on_grid[d];
    }
    return jacobian;
}

/* Applies the forward map's rule to the solutions that lie outside the grid. */
FF_INLINE void ff_leave_grid(const ff_point_job *job, const ff_lanes target[3], ff_lanes point[3]) {
    ff_lanes other[3], is_replaced = ff_is_outside(job->field.size, point);
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        other[c] = job->field.holds_positions ? ff_lanes_of(INFINITY)
                                              : ff_affine_row(job->inverse.unmoved.m[c], target);
    is_replaced *= ff_is_outside(job->field.size, other);
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        point[c] = ff_lanes_choose(is_replaced, ff_lanes_of(0), other[c], point[c]);
}

FF_INLINE void ff_invert_run(const ff_point_job *job, ff_point_run run, ff_chain_report *report) {
    const ff_field_inverse *inverse = &job->inverse;
    const double squared_tolerance = inverse->tolerance * inverse->tolerance;
    const ff_lanes zero = ff_lanes_of(0);
    ff_lanes target[3], point[3], residual[3] = {zero, zero, zero};
    ff_run_load_point(&job->points, 64, run, job->ndim, target);
    ff_cell_cache cache;
    ff_cell_cache_clear(&cache);
    ff_newton state = ff_newton_start();
    FF_NO_UNROLL
    for (int iteration = 0;; iteration++) {
        ff_lanes displacement[3], latest[3];
        for (int c = 0; c < 3; c++) point[c] = target[c] + state.v[c];
        const ff_jacobian jacobian = ff_continued_map(job, &cache, point, displacement);
        for (int c = 0; c < 3; c++) latest[c] = state.v[c] + displacement[c];
        for (int c = 0; c < 3; c++)
            residual[c] = ff_lanes_choose(state.best_error, ff_squared_length(latest), latest[c],
                                          residual[c]);
        const ff_lanes is_active =
            ff_newton_advance(&state, displacement, &jacobian, squared_tolerance);
        if (!ff_any_lane_exceeds(is_active, 0) || iteration == inverse->max_iterations) break;
    }
    ff_lanes in_world[3];
    for (int c = 0; c < 3; c++) {
        point[c] = target[c] + state.best[c];
        in_world[c] = ff_add_row_product(zero, inverse->to_world.m[c], residual);
    }
    if (!inverse->extrapolates) ff_leave_grid(job, target, point);
    const ff_lanes sum = ff_component_sum(3, target);
    for (int c = 0; c < 3; c++) point[c] = ff_if_finite(sum, point[c], target[c]);
    ff_run_store_point(&job->out, 64, run, job->ndim, point);

    const ff_lanes error = ff_if_finite(sum, state.best_error, zero),
                   distance = ff_if_finite(sum, ff_squared_length(in_world), zero);
    for (int lane = 0; lane < run.count; lane++) {
        const ff_chain_report own = {FF_LANE(distance, lane),
                                     FF_LANE(error, lane) > squared_tolerance};
        ff_merge_chain_reports(report, &own);
    }
}

#endif
