/* warp: ff_background, the default fill value. It runs on the host. */
#include <stdlib.h>

#include <fastfields/api/warp.h>

#include "lib/core/options.h"
#include "view.h"

/* In Hounsfield units. Air is near -1000, and scanners pad with values such as -2000 and -3024. */
#define HIGHEST_AIR (-200.0)
#define HIGHEST_PADDING (-1100.0)

/* The share of the faces that must hold the lowest value, for it to be padding. */
#define MIN_PADDING_SHARE 0.01

static double load_any(const ff_field *volume, int64_t offset) {
    const ff_type type = volume->type;
    if (type == FF_FLOAT64) return ((const double *)volume->data)[offset];
    if (type == FF_FLOAT32 || ff_is_compact(type))
        return ff_load_element(type, volume->data, offset);
    const uint64_t bits = ff_load_bits(volume->data, ff_type_bytes(type), offset),
                   sign = ff_sign_bit(type);
    return bits & sign ? -(double)(sign - (bits ^ sign)) : (double)bits;
}

typedef void visitor(void *state, double value);

/* In the order of memory. */
FF_INLINE void visit_voxels(const ff_field *volume, visitor *visit, void *state) {
    int order[FF_MAX_DIM];
    ff_field_order(volume, order);
    int64_t size[3] = {1, 1, 1}, stride[3] = {0};
    for (int d = 0; d < volume->ndim; d++) {
        size[3 - volume->ndim + d] = volume->shape[1 + order[d]];
        stride[3 - volume->ndim + d] = volume->strides[1 + order[d]];
    }
    for (int64_t i = 0; i < size[0]; i++)
        for (int64_t j = 0; j < size[1]; j++)
            for (int64_t k = 0; k < size[2]; k++)
                visit(state, load_any(volume, i * stride[0] + j * stride[1] + k * stride[2]));
}

/* An axis of one voxel has no faces. */
static void visit_faces(const ff_field *volume, visitor *visit, void *state) {
    for (int axis = 1; axis <= volume->ndim; axis++) {
        for (int side = 0; side < 2 && volume->shape[axis] > 1; side++) {
            const ff_field face = ff_view_range(*volume, axis, side * (volume->shape[axis] - 1), 1);
            visit_voxels(&face, visit, state);
        }
    }
}

/* Only the values below HIGHEST_AIR are listed, since the median matters only if it is one. */
typedef struct {
    int64_t count, missing, low;
    double *lows; /* NULL while they are counted */
} faces;

static void add_face_voxel(void *state, double value) {
    faces *f = state;
    f->count++;
    f->missing += isnan(value) != 0;
    if (!(value < HIGHEST_AIR)) return;
    if (f->lows) f->lows[f->low] = value;
    f->low++;
}

typedef struct {
    double floor, lowest, highest; /* values below the floor are ignored */
} range;

static void widen_range(void *state, double value) {
    range *r = state;
    if (!isfinite(value) || value < r->floor) return;
    if (value < r->lowest) r->lowest = value;
    if (value > r->highest) r->highest = value;
}

static int compare_doubles(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* How many of the sorted values are padding, or blends of it with air. Faces that hold nothing else
 * are taken as they are. */
static int64_t count_padding(const faces *f) {
    int64_t lowest = 0, padding = 0;
    while (lowest < f->low && f->lows[lowest] == f->lows[0]) lowest++;
    while (padding < f->low && f->lows[padding] < HIGHEST_PADDING) padding++;
    const bool is_padded = (double)lowest >= MIN_PADDING_SHARE * (double)f->count;
    return is_padded && padding < f->count - f->missing ? padding : 0;
}

static double find_air(const ff_field *volume, faces *f) {
    qsort(f->lows, (size_t)f->low, sizeof *f->lows, compare_doubles);
    const int64_t padding = count_padding(f);
    const int64_t middle = padding + (f->count - f->missing - padding - 1) / 2;
    if (middle >= f->low) return 0;
    range r = {padding ? HIGHEST_PADDING : -INFINITY, INFINITY, -INFINITY};
    visit_voxels(volume, widen_range, &r);
    const double median = f->lows[middle];
    return isfinite(median) && median <= r.lowest + (r.highest - r.lowest) / 10 ? median : 0;
}

ff_status ff_background(ff_context *ctx, double *fill, const DLTensor *image, int ndim) {
    if (!fill) return FF_FAIL(FF_ERROR_ARGUMENT, "fill is NULL");
    ff_array array;
    FF_TRY(ff_array_from(&array, image, "image", FF_INPUT | FF_ANY_TYPE));
    FF_TRY(ff_check_ndim("ndim", ndim));
    FF_TRY(ff_check_volumes(&array, ndim));
    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, array.device));
    FF_TRY(ff_call_will_wait(&call, "ff_background"));

    FF_SCOPED(ff_indices_release) ff_indices copy = {0};
    FF_SCOPED(ff_indices_release) ff_indices lows = {0};
    ff_field volume = ff_field_of(&array, ndim);
    volume.shape[0] = volume.shape[ndim + 1] = 1;
    faces f = {0};
    if (array.count > 0) {
        FF_TRY(ff_view_fetch(&volume, &copy, &call));
        visit_faces(&volume, add_face_voxel, &f);
    }
    const bool is_missing = 2 * f.missing > f.count;
    if (is_missing || f.low == 0 || 2 * f.low < f.count - f.missing) {
        *fill = is_missing ? NAN : 0;
        return FF_OK;
    }
    FF_TRY(ff_indices_reserve(&lows, call.ctx, (size_t)f.low * sizeof(double)));
    f = (faces){.lows = lows.at};
    visit_faces(&volume, add_face_voxel, &f);
    *fill = find_air(&volume, &f);
    return FF_OK;
}
