#include "statistics.h"

#include <math.h>
#include <stdlib.h>

int64_t sample_index(const struct array *volume, int64_t number) {
    const double golden = 0.6180339887498949;
    return volume->count <= MAX_SAMPLES
               ? number
               : (int64_t)(fmod((double)number * golden, 1) * (double)volume->count);
}

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double quantile(double *values, size_t count, double fraction) {
    qsort(values, count, sizeof *values, compare_doubles);
    return count ? values[(size_t)(fraction * (double)count)] : 0;
}

struct intensity_range robust_range(const struct array *volume) {
    SCOPED_MEMORY double *samples = allocate_zeros(MAX_SAMPLES, sizeof *samples);
    size_t count = 0;
    for (int64_t k = 0; k < MAX_SAMPLES && k < volume->count; k++) {
        samples[count] = array_get(volume, sample_index(volume, k));
        count += isfinite(samples[count]) != 0;
    }
    struct intensity_range range = {quantile(samples, count, 0.002), 0};
    if (count > 0) range.high = samples[count - 1 - count / 500];
    if (range.low < range.high) return range;
    range = (struct intensity_range){INFINITY, -INFINITY};
    for (int64_t i = 0; i < volume->count; i++) {
        double value = array_get(volume, i);
        if (isfinite(value))
            range = (struct intensity_range){fmin(range.low, value), fmax(range.high, value)};
    }
    return range.low <= range.high ? range : (struct intensity_range){0, 0};
}
