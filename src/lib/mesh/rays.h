/* The rays that the build casts from faces, to tell what lies in front of or behind them. */
#ifndef FF_LIB_MESH_RAYS_H
#define FF_LIB_MESH_RAYS_H

#include "kernels/mesh/ray.h"
#include "topology.h"

/* Point i of a low-discrepancy sequence on a face. */
ff_xyz ff_sample_on_face(const ff_topology *t, int32_t face, int i);

/* A ray from that point, to the front of the face if `sign` is 1 and to its back if -1. With
 * `is_offset` it starts just off the face, clear of any coincident one. */
ff_ray ff_ray_from_face(const ff_topology *t, int32_t face, int i, int sign, bool is_offset);

/* One ray may hit most of the faces, so each step that casts many is limited to O(n log n)
 * visits. */
void ff_reset_ray_budget(ff_topology *t);

/* As ff_traversal_next, but it also ends when the budget is spent. */
int32_t ff_traversal_next_in_budget(ff_traversal *traversal, ff_topology *t, const ff_ray *ray);

#endif
