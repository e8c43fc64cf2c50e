/* One mesh at a time, which a test builds face by face and then queries. */
#ifndef TESTS_PROBLEMS_MESH_H
#define TESTS_PROBLEMS_MESH_H

#include "support/subject.h"

enum { MOST = 6000, POINTS = 0, DISTANCE, VERTEX };

/* A segment repeats its last corner. */
typedef struct {
    int ndim;
    int64_t vertices, faces;
    double vertex[MOST][3];
    int64_t face[MOST][3];
} mesh_model;

extern mesh_model model;

void start_model(int ndim);
int64_t add_vertex(double x, double y, double z);
void add_face(int64_t a, int64_t b, int64_t c);

ff_status create_mesh(ff_mesh **mesh);
subject mesh_subject(ff_mesh *mesh, array *points, layout how);
subject query_mesh(array *points, bool is_signed);
array *random_points(shape leading, double reach);

/* A solid of unit cells, with holes, pits and sharp corners, from -SIDE / 2 to SIDE / 2. A messy
 * skin has degenerate faces, and whole cells have the walls between them too. */
enum { SIDE = 4 };
typedef enum { SKIN, MESSY_SKIN, WHOLE_CELLS } solid_style;

void make_solid(int ndim, solid_style style);
bool solid_holds(const double *at);

#endif
