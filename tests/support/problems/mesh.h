/* One mesh at a time, which a test builds face by face and then queries. */
#ifndef TESTS_PROBLEMS_MESH_H
#define TESTS_PROBLEMS_MESH_H

#include "support/subject.h"

enum { MAX_ELEMENTS = 6000, POINTS = 0, DISTANCE, VERTEX };

/* A segment repeats its last corner. */
typedef struct {
    int ndim;
    int64_t vertices, faces;
    double vertex[MAX_ELEMENTS][3];
    int64_t face[MAX_ELEMENTS][3];
} mesh_model;

extern mesh_model model;

void start_model(int ndim);
int64_t add_vertex(double x, double y, double z);
void add_face(int64_t a, int64_t b, int64_t c);

ff_status create_mesh(ff_mesh **mesh);
subject mesh_subject(ff_mesh *mesh, array *points, layout how);
subject query_mesh(array *points, bool is_signed);
array *random_points(shape leading, double radius);

/* A random solid of unit voxels, with tunnels, cavities and non-manifold edges, from -SIDE / 2 to
 * SIDE / 2. The style says which faces it has besides those of its boundary. */
enum { SIDE = 4 };
typedef enum { BOUNDARY_FACES, WITH_DEGENERATE_FACES, WITH_INTERIOR_FACES } solid_style;

void make_voxel_solid(int ndim, solid_style style);
bool voxel_solid_contains(const double *at);

#endif
