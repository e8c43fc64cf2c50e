/* The reference for the sign of a distance to the test mesh: the generalised winding number, summed
 * over every face. */
#ifndef TESTS_REFERENCE_MESH_H
#define TESTS_REFERENCE_MESH_H

#include "support/problems/mesh.h"

enum { SIGN_SAMPLES = 120 };

/* In 3-D, it sums each triangle's spherical excess. */
double winding_number(const double *q);

/* Query points, with the magnitudes of their reference winding numbers. A test may then change the
 * mesh in a way that must keep the signs. */
typedef struct {
    array *points;
    double winding[SIGN_SAMPLES];
} sign_samples;

void update_winding_numbers(sign_samples *p);

/* Half of the points are within `radius` of the origin along each axis. The others are very near a
 * face, and mostly near its edges. */
sign_samples random_sign_samples(double radius);

/* Builds the mesh, and checks that the distance is negative where the winding number exceeds
 * 1/2. */
void expect_signs(const sign_samples *p, const char *what);
void expect_signed_distance(const double *q, double distance);

#endif
