/* The programs here were written against version 1.0. They never change, and every later release
 * must compile and pass them. */
#ifndef RELEASE_EXPECT_H
#define RELEASE_EXPECT_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <fastfields/fastfields.h>

#define VALUES(...) ((double[]){__VA_ARGS__})
#define COUNT(...) (sizeof VALUES(__VA_ARGS__) / sizeof(double))

/* A pointer to a C-ordered tensor of float64. */
#define TENSOR(data, ...) \
    ((DLTensor[]){ff_tensor_make(data, ff_float64(), COUNT(__VA_ARGS__), (int64_t[]){__VA_ARGS__})})

#define EXPECT(status, got, ...) \
    expect(status, got, VALUES(__VA_ARGS__), COUNT(__VA_ARGS__), __LINE__)

static void expect(ff_status status, const double *got, const double *wanted, size_t count,
                   int line) {
    for (size_t i = 0; i < count; i++) {
        if (status == FF_OK && fabs(got[i] - wanted[i]) < 1e-7) continue;
        printf("line %d: element %zu is %g, not %g. %s\n", line, i, got[i], wanted[i],
               ff_last_error());
        exit(1);
    }
}

#endif
