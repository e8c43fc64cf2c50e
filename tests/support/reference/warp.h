/* Chains and resampling in float64, one point and one step at a time, and random chains. */
#ifndef TESTS_REFERENCE_WARP_H
#define TESTS_REFERENCE_WARP_H

#include <fastfields/api/warp.h>

#include "support/subject.h"

enum { MAX_STEPS = 5 };

typedef struct {
    int ndim, count;
    ff_transform steps[MAX_STEPS];
    array *field[MAX_STEPS]; /* or NULL */
} test_chain;

static inline ff_chain chain_of(const test_chain *chain) {
    return ff_chain_make(chain->ndim, chain->steps, chain->count);
}

void apply_affine(const ff_affine *affine, int ndim, const double *x, double *y);

/* The world position of the voxel with this number in C order. */
void voxel_position(const ff_affine *to_world, const shape *grid, int64_t number, double x[3]);

/* Moves x through a chain with no inverted step. Returns false if it is undefined. */
bool apply_chain(const test_chain *chain, double x[3]);

/* Whether a point lies in -1/2 <= index < n - 1/2, and its index. */
bool find_index(const ff_affine *to_world, const shape *grid, const double *x, double index[3]);

/* The spline of one channel of a (*grid, channels) volume in C order. NaN voxels are left out, and
 * their weight is returned in *missing. */
double spline_at(const double *volume, const shape *grid, int64_t channels, const double *index,
                 int order, int bound, double *missing);

/* A rotation by `angle` in the plane of the first two axes, times `scale`. */
ff_affine rotation(double angle, double scale);

/* The identity, with up to `size` added to each entry. */
ff_affine random_affine(double size);

/* An oblique grid about the origin, whose voxels are about `spacing` wide. */
ff_affine random_placement(const shape *grid, double spacing);

void add_affine(test_chain *chain, ff_affine matrix);

/* Adds a field for the map x -> trend x + a smooth wave of this amplitude. */
typedef enum { RAS_DISPLACEMENTS, LPS_DISPLACEMENTS, POSITIONS, FIELD_KINDS } field_kind;
void add_field(test_chain *chain, field_kind kind, shape grid, ff_affine to_world, ff_affine trend,
               double amplitude, int bits, layout how);

/* Affines and fields of every kind, which cover most of a cube of side 10. */
test_chain random_chain(int ndim);
shape random_grid(int ndim, int low, int high);

#endif
