#include "nonfinite.h"

#include <math.h>
#include <stdlib.h>

double nonfinite_value(enum nonfinite_kind kind) {
    static const double values[NONFINITE_KINDS] = {0, NAN, INFINITY, -INFINITY};
    return values[kind];
}

static struct nonfinite find_nonfinite(const struct array *array) {
    struct nonfinite nonfinite = {0};
    if (array->format.type->is_integer) return nonfinite;
    for (int64_t i = 0; i < array->count; i++) {
        double value = array_get(array, i);
        if (isfinite(value)) continue;
        if (!nonfinite.kind) nonfinite.kind = allocate_zeros((size_t)array->count, 1);
        nonfinite.kind[i] = isnan(value) ? NONFINITE_NAN
                            : value > 0  ? NONFINITE_POSITIVE
                                         : NONFINITE_NEGATIVE;
        nonfinite.has[nonfinite.kind[i]] = true;
    }
    return nonfinite;
}

/* Interpolates linearly across a gap, and replicates towards an end. A line with no finite voxel is
 * unchanged. */
static void fill_line(struct array *array, int64_t start, int64_t stride, int64_t length) {
    int64_t previous = -1;
    for (int64_t next = 0; next <= length; next++) {
        if (next < length && !isfinite(array_get(array, start + next * stride))) continue;
        if (previous < 0 && next == length) return;
        double left = array_get(array, start + (previous < 0 ? next : previous) * stride);
        double right = array_get(array, start + (next == length ? previous : next) * stride);
        for (int64_t i = previous + 1; i < next; i++) {
            double t = (double)(i - previous) / (double)(next - previous);
            array_set(array, start + i * stride, (1 - t) * left + t * right);
        }
        previous = next;
    }
}

struct nonfinite nonfinite_fill(struct array *array) {
    struct nonfinite nonfinite = find_nonfinite(array);
    for (int d = 0; nonfinite.kind && d < array->format.ndim; d++) {
        int64_t stride = array->strides[d], length = array->shape[d];
        for (int64_t block = 0; block < array->count; block += stride * length)
            for (int64_t i = 0; i < stride; i++) fill_line(array, block + i, stride, length);
    }
    return nonfinite;
}

void nonfinite_free(struct nonfinite *nonfinite) {
    free(nonfinite->kind);
}
