/* mutual_information: the job that src/lib hands to a back end. */
#ifndef FF_KERNELS_MUTUAL_INFORMATION_DISPATCH_H
#define FF_KERNELS_MUTUAL_INFORMATION_DISPATCH_H

#include "similarity_dispatch.h"

/* X(..., real, index): one table each, from one compilation of a template. The CPU finds an address
 * only once a block. */
#define FF_MI_CPU_VARIANTS(X, ...) FF_EACH_REAL(FF_WIDE_INDEX, X, __VA_ARGS__)
#define FF_MI_CUDA_VARIANTS(X, ...) FF_EACH_REAL(FF_EACH_INDEX, X, __VA_ARGS__)

/* Voxels are numbered in the C order of the pair's axes, which is the same in both forms of it. */
typedef struct {
    ff_image_pair pair;
    ff_image_pair joined; /* with as few axes as the images, weight, d_a and d_b allow */
    int bins;
    bool is_normalised, has_range[2]; /* here and below, image 0 is a and image 1 is b */
    double range[2][2];

    /* The caller's table, from the first item, or NULL. A backward job reads it and pair.value. */
    void *saved;
    bool is_backward;
} ff_mi_job;

typedef struct {
    ff_status (*run)(ff_context *ctx, const ff_mi_job *job);
} ff_mutual_information_driver;

FF_DECLARE_DRIVERS(mutual_information)

#endif
