#include "nonfinite.h"

#include <math.h>
#include <stdlib.h>

double hole_value(enum hole kind) {
    static const double values[HOLE_KINDS] = {0, NAN, INFINITY, -INFINITY};
    return values[kind];
}

static struct holes find_holes(const struct array *array) {
    struct holes holes = {0};
    if (array->format.type->is_integer) return holes;
    for (int64_t i = 0; i < array->count; i++) {
        double value = array_get(array, i);
        if (isfinite(value)) continue;
        if (!holes.kind) holes.kind = allocate_zeros((size_t)array->count, 1);
        holes.kind[i] = isnan(value) ? HOLE_NAN : value > 0 ? HOLE_ABOVE : HOLE_BELOW;
        holes.has[holes.kind[i]] = true;
    }
    return holes;
}

/* Linear across a gap, and constant towards an end. A line with no finite voxel is left. */
static void bridge_line(struct array *array, int64_t start, int64_t stride, int64_t length) {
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

struct holes holes_bridge(struct array *array) {
    struct holes holes = find_holes(array);
    for (int d = 0; holes.kind && d < array->format.ndim; d++) {
        int64_t stride = array->strides[d], length = array->shape[d];
        for (int64_t block = 0; block < array->count; block += stride * length)
            for (int64_t i = 0; i < stride; i++) bridge_line(array, block + i, stride, length);
    }
    return holes;
}

void holes_free(struct holes *holes) {
    free(holes->kind);
}
