#include "warp.h"

#include "spline.h"

void apply_affine(const ff_affine *affine, int ndim, const double *x, double *y) {
    double sum[3] = {0};
    for (int c = 0; c < ndim; c++) {
        sum[c] = affine->m[c][3];
        for (int d = 0; d < ndim; d++) sum[c] += affine->m[c][d] * x[d];
    }
    memcpy(y, sum, ndim * sizeof *y);
}

void voxel_position(const ff_affine *to_world, const shape *grid, int64_t number, double x[3]) {
    for (int d = 0; d < 3; d++) x[d] = d < grid->rank ? (double)index_along(grid, d, number) : 0;
    apply_affine(to_world, grid->rank, x, x);
}

/* By Gauss-Jordan elimination. The grids are near enough to diagonal to need no pivoting. */
bool find_index(const ff_affine *to_world, const shape *grid, const double *x, double index[3]) {
    ff_affine system = *to_world;
    const int ndim = grid->rank;
    for (int c = 0; c < ndim; c++) system.m[c][3] = x[c] - system.m[c][3];
    for (int d = 0; d < ndim; d++) {
        for (int c = 0; c < ndim; c++) {
            const double factor = c == d ? 0 : system.m[c][d] / system.m[d][d];
            for (int e = 0; e < 4; e++) system.m[c][e] -= factor * system.m[d][e];
        }
    }
    bool is_inside = true;
    for (int d = 0; d < ndim; d++) {
        index[d] = system.m[d][3] / system.m[d][d];
        is_inside &= index[d] >= -0.5 && index[d] < (double)grid->size[d] - 0.5;
    }
    return is_inside;
}

double spline_at(const double *volume, const shape *grid, int64_t channels, const double *index,
                 int order, int bound, double *missing) {
    taps along[3];
    shape support = *grid;
    for (int d = 0; d < grid->rank; d++) {
        along[d] = find_taps(0, index[d], grid->size[d], order, bound);
        support.size[d] = along[d].count;
    }
    double sum = *missing = 0;
    for (int64_t tap = 0; tap < product(&support, 0, support.rank); tap++) {
        double weight = 1;
        int64_t voxel = 0;
        for (int d = 0; d < grid->rank; d++) {
            const int64_t k = index_along(&support, d, tap);
            weight *= along[d].weight[0][k] * along[d].sign[k];
            voxel = voxel * grid->size[d] + along[d].index[k];
        }
        if (weight == 0) continue;
        const double value = volume[voxel * channels];
        *(isnan(value) ? missing : &sum) += isnan(value) ? fabs(weight) : weight * value;
    }
    return sum;
}

bool apply_chain(const test_chain *chain, double x[3]) {
    const int ndim = chain->ndim;
    for (int i = 0; i < chain->count; i++) {
        const ff_transform *step = &chain->steps[i];
        double v[3] = {0}, index[3], missing;
        if (chain->field[i]) {
            shape grid = chain->field[i]->shape;
            grid.rank = ndim;
            const bool is_inside = find_index(&step->field_to_world, &grid, x, index);
            if (!is_inside && step->holds_positions) return false;
            for (int c = 0; is_inside && c < ndim; c++)
                v[c] = spline_at(chain->field[i]->value + c, &grid, ndim, index, 1,
                                 FF_BOUND_REPLICATE, &missing);
        }
        apply_affine(&step->matrix, ndim, x, x);
        apply_affine(&step->field_matrix, ndim, v, v);
        for (int c = 0; c < ndim; c++) x[c] += v[c];
    }
    return true;
}

ff_affine rotation(double angle, double scale) {
    const double c = scale * cos(angle), s = scale * sin(angle);
    return (ff_affine){{{c, -s, 0, 0}, {s, c, 0, 0}, {0, 0, scale, 0}, {0, 0, 0, 1}}};
}

ff_affine random_affine(double size) {
    ff_affine affine = ff_affine_identity();
    for (int k = 0; k < 12; k++) affine.m[k / 4][k % 4] += random_real(-size, size);
    return affine;
}

ff_affine random_placement(const shape *grid, double spacing) {
    ff_affine to_world = random_affine(0.15);
    for (int d = 0; d < grid->rank; d++) {
        const double factor = one_in(3) ? -spacing : spacing;
        for (int c = 0; c < 3; c++) {
            to_world.m[c][d] *= factor;
            to_world.m[c][3] -= to_world.m[c][d] * (double)(grid->size[d] - 1) / 2;
        }
    }
    return to_world;
}

void add_affine(test_chain *chain, ff_affine matrix) {
    chain->field[chain->count] = NULL;
    chain->steps[chain->count++] = ff_transform_affine(matrix);
}

void add_field(test_chain *chain, field_kind kind, shape grid, ff_affine to_world, ff_affine trend,
               double amplitude, int bits, layout how) {
    const int ndim = chain->ndim;
    EXPECT(ndim <= 3 && grid.rank == ndim, "the grid does not match the chain");
    array *field = array_new(join(grid, SHAPE(ndim)), bits, how);
    ff_transform step = kind == POSITIONS ? ff_transform_positions(&field->tensor, to_world)
                                          : ff_transform_displacements(&field->tensor, to_world);
    if (kind == LPS_DISPLACEMENTS) step.field_matrix.m[0][0] = step.field_matrix.m[1][1] = -1;
    for (int64_t i = 0; i < volume(&grid); i++) {
        double x[3] = {0}, y[3] = {0};
        voxel_position(&to_world, &grid, i, x);
        apply_affine(&trend, ndim, x, y);
        for (int c = 0; c < ndim; c++) {
            y[c] += amplitude * sin(0.3 * x[c] + 0.4 * x[(c + 1) % ndim] + c);
            field->value[i * ndim + c] =
                step.field_matrix.m[c][c] * (kind == POSITIONS ? y[c] : y[c] - x[c]);
        }
    }
    array_store(field);
    chain->field[chain->count] = field;
    chain->steps[chain->count++] = step;
}

shape random_grid(int ndim, int low, int high) {
    return (shape){ndim, {random_int(low, high), random_int(low, high), random_int(low, high)}};
}

test_chain random_chain(int ndim) {
    test_chain chain = {.ndim = ndim};
    for (int count = random_int(0, MAX_STEPS - 1); chain.count < count;) {
        const shape grid = random_grid(ndim, 4, 7);
        if (one_in(2)) {
            add_affine(&chain, random_affine(0.2));
        } else {
            add_field(&chain, random_int(0, FIELD_KINDS - 1), grid, random_placement(&grid, 2),
                      random_affine(0.05), 0.5, 64, random_layout());
        }
    }
    return chain;
}
