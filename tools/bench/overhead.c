/* The overhead of a call from C: a linear pull on 4 x 4 x 4 voxels. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <fastfields/fastfields.h>

enum { SIDE = 4, VOXELS = SIDE * SIDE * SIDE, CALLS = 10000, RUNS = 21 };

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int by_value(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

int main(void) {
    float voxels[VOXELS], results[VOXELS], coordinates[VOXELS * 3];
    for (int i = 0; i < VOXELS; i++) voxels[i] = (float)i;
    for (int i = 0; i < VOXELS * 3; i++) coordinates[i] = (float)(i * 37 % 100) * 0.03F;
    int64_t shape[] = {SIDE, SIDE, SIDE, 1}, grid_shape[] = {SIDE, SIDE, SIDE, 3};
    const DLTensor field = ff_tensor_make(voxels, ff_float32(), 4, shape);
    const DLTensor out = ff_tensor_make(results, ff_float32(), 4, shape);
    const DLTensor grid = ff_tensor_make(coordinates, ff_float32(), 4, grid_shape);
    const ff_coords at = ff_coords_grid(&grid);
    const ff_sampling linear = ff_sampling_make(1, FF_BOUND_DCT2);

    double times[RUNS];
    for (int run = 0; run < RUNS; run++) {
        const double start = microseconds();
        for (int call = 0; call < CALLS; call++) {
            if (ff_pull(NULL, &out, &field, &at, &linear) == FF_OK) continue;
            puts(ff_last_error());
            return EXIT_FAILURE;
        }
        times[run] = (microseconds() - start) / CALLS;
    }
    qsort(times, RUNS, sizeof *times, by_value);
    const double median = times[RUNS / 2];
    printf("\nA whole call from C on 4x4x4 voxels: %.2f microseconds; under 1: %s\n", median,
           median < 1 ? "met" : "MISSED");
    return EXIT_SUCCESS;
}
