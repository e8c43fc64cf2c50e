#include "statistics.h"

#include <math.h>
#include <stdlib.h>

int64_t sample_index(const struct array *volume, int64_t number) {
    const double golden = 0.6180339887498949;
    return volume->count <= SAMPLES
               ? number
               : (int64_t)(fmod((double)number * golden, 1) * (double)volume->count);
}

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double quantile(double *values, size_t count, double share) {
    qsort(values, count, sizeof *values, compare_doubles);
    return count ? values[(size_t)(share * (double)count)] : 0;
}

struct window window_of(const struct array *volume) {
    SCOPED_MEMORY double *samples = allocate_zeros(SAMPLES, sizeof *samples);
    size_t count = 0;
    for (int64_t k = 0; k < SAMPLES && k < volume->count; k++) {
        samples[count] = array_get(volume, sample_index(volume, k));
        count += isfinite(samples[count]) != 0;
    }
    struct window window = {quantile(samples, count, 0.002), 0};
    if (count > 0) window.white = samples[count - 1 - count / 500];
    if (window.black < window.white) return window;
    window = (struct window){INFINITY, -INFINITY};
    for (int64_t i = 0; i < volume->count; i++) {
        double value = array_get(volume, i);
        if (isfinite(value))
            window = (struct window){fmin(window.black, value), fmax(window.white, value)};
    }
    return window.black <= window.white ? window : (struct window){0, 0};
}
