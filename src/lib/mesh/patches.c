/* Splits the mesh into manifold patches, and orients the faces of each consistently. A patch as a
 * whole takes the orientation that most of its area had in the input. */
#include "patches.h"

static double length_of(const ff_topology *t, int32_t half_edge) {
    if (t->ndim == 2) return 1;
    return sqrt(
        ff_squared_gap(ff_corner_at(t, half_edge), ff_corner_at(t, ff_next_corner(half_edge))));
}

static void add_to_patch(ff_patch_set *set, ff_patch *p, int32_t face, int sign) {
    set->t->faces[face].orientation = (int8_t)sign;
    set->t->shell[face] = set->count - 1;
    set->order[p->end++] = face;
}

/* A breadth-first search from one face. Neighbours that need a flip are deferred until no others
 * are left, so that one wrongly welded edge cannot split a region whose faces already agree. Each
 * patch starts as a shell of its own. */
static void grow_patch(ff_patch_set *set, int32_t seed, int32_t begin) {
    ff_topology *t = set->t;
    ff_patch *p = &set->patches[set->count++];
    *p = (ff_patch){.begin = begin, .end = begin, .largest = seed};
    add_to_patch(set, p, seed, 1);
    double vote = 0;
    int32_t deferred_count = 0;
    FF_EACH_FACE(f, set, p) {
        const int sign = t->faces[*f].orientation > 0 ? 1 : -1;
        vote +=
            t->area[*f] * sign * ((t->orientation_votes[*f] > 0) - (t->orientation_votes[*f] < 0));
        p->area += t->area[*f];
        if (t->area[*f] > t->area[p->largest]) p->largest = *f;
        for (int32_t half_edge = 3 * *f; half_edge < 3 * *f + t->ndim; half_edge++) {
            const int32_t twin = ff_twin(t, half_edge);
            if (twin < 0)
                *(ff_is_non_manifold(t, half_edge) ? &p->non_manifold_length
                                                   : &p->boundary_length) +=
                    length_of(t, half_edge);
            if (twin < 0 || t->shell[twin / 3] >= 0) continue;
            if (ff_half_edge_direction(t, twin) != sign * ff_half_edge_direction(t, half_edge))
                add_to_patch(set, p, twin / 3, sign);
            else
                set->deferred[deferred_count++] = twin;
        }
        while (f + 1 == set->order + p->end && deferred_count > 0) {
            const int32_t half_edge = set->deferred[--deferred_count];
            if (t->shell[half_edge / 3] < 0)
                add_to_patch(set, p, half_edge / 3,
                             -t->faces[ff_twin(t, half_edge) / 3].orientation);
        }
    }
    if (vote < 0) FF_EACH_FACE(f, set, p) t->faces[*f].orientation *= -1;
}

ff_status ff_orient_patches(ff_topology *t) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    ff_patch_set set = {.t = t};
    FF_POOL_ARRAY(&pool, set.patches, t->face_count);
    FF_POOL_ARRAY(&pool, set.order, t->face_count);
    FF_POOL_ARRAY(&pool, set.deferred, t->edge_count);
    for (int32_t f = 0; f < t->face_count; f++) t->shell[f] = -1;
    bool has_non_manifold_edges = false;
    for (int32_t f = 0, begin = 0; f < t->face_count; f++) {
        if (t->original[f] != f || t->shell[f] >= 0) continue;
        grow_patch(&set, f, begin);
        begin = set.patches[set.count - 1].end;
        has_non_manifold_edges |= set.patches[set.count - 1].non_manifold_length > 0;
    }
    t->shell_count = set.count;
    return has_non_manifold_edges ? ff_resolve_non_manifold_edges(&set) : FF_OK;
}
