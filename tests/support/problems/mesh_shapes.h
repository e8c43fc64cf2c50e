/* Shapes to add to the test mesh, and ways to damage it. */
#ifndef TESTS_PROBLEMS_MESH_SHAPES_H
#define TESTS_PROBLEMS_MESH_SHAPES_H

#include "mesh.h"

/* A sphere, or a circle in 2-D, about (x, 0, 0), with each vertex moved by up to `noise`. Returns
 * its first face. */
int64_t add_sphere(double x, double radius, double noise);

/* The unit cube, moved along x. Its lid is its last two faces. */
void add_cube(double x);

void make_tetrahedron(void);

void flip_face(int64_t f);
void flip_faces_from(int64_t first);
void flip_some_faces(int one_of);
void remove_face(int64_t f);
void duplicate_some_faces(int one_of);

/* Each face gets its own vertices. */
void make_soup(double noise);

/* Removes the faces from `first` on that have a corner with x between the two. */
void cut_slab(int64_t first, double low, double high);

#endif
