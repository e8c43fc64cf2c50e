#include "trend.h"

enum { LATTICE = 32 };

/* Sums over the samples, of 1, x, v, x x^T and v x^T. */
typedef struct {
    double count, x[3], v[3], xx[3][3], vx[3][3];
} moments;

static void add_sample(moments *sums, const ff_field *field, const int64_t at[3]) {
    double v[3] = {0};
    int64_t offset = 0;
    for (int d = 0; d < field->ndim; d++) offset += at[d] * field->strides[1 + d];
    for (int c = 0; c < field->ndim; c++)
        v[c] =
            ff_load_float(field->data, field->bits, offset + c * field->strides[field->ndim + 1]);
    if (!isfinite(v[0] + v[1] + v[2])) return;
    sums->count++;
    for (int c = 0; c < 3; c++) {
        sums->x[c] += (double)at[c];
        sums->v[c] += v[c];
        for (int d = 0; d < 3; d++) {
            sums->xx[c][d] += (double)at[c] * (double)at[d];
            sums->vx[c][d] += v[c] * (double)at[d];
        }
    }
}

static ff_map solve(const moments *sums) {
    const long double count = fmax(sums->count, 1), ridge = 1e-12L;
    ff_map spread = {0}, covariance = {0};
    for (int c = 0; c < 3; c++) {
        for (int d = 0; d < 3; d++) {
            const long double mean = sums->x[d] / count;
            spread.m[c][d] = (sums->xx[c][d] - sums->x[c] * mean) / count + (c == d ? ridge : 0);
            covariance.m[c][d] = (sums->vx[c][d] - sums->v[c] * mean) / count;
        }
    }
    ff_map trend = ff_map_product(covariance, ff_map_inverse(spread));
    for (int c = 0; c < 3; c++) {
        trend.m[c][3] = sums->v[c] / count;
        for (int d = 0; d < 3; d++) trend.m[c][3] -= trend.m[c][d] * sums->x[d] / count;
    }
    return trend;
}

ff_status ff_fit_trend(ff_map *trend, const ff_call *call, ff_field field) {
    FF_SCOPED(ff_indices_release) ff_indices copy = {0};
    FF_TRY(ff_view_fetch(&field, &copy, call));
    int64_t size[3], step[3], first[3], at[3];
    for (int d = 0; d < 3; d++) {
        size[d] = d < field.ndim ? field.shape[1 + d] : 1;
        step[d] = ff_ceil_div(size[d], LATTICE);
        first[d] = (size[d] - 1) % step[d] / 2;
    }
    moments sums = {0};
    for (at[2] = first[2]; at[2] < size[2]; at[2] += step[2])
        for (at[1] = first[1]; at[1] < size[1]; at[1] += step[1])
            for (at[0] = first[0]; at[0] < size[0]; at[0] += step[0]) add_sample(&sums, &field, at);
    *trend = solve(&sums);
    return FF_OK;
}
