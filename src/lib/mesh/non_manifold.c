/* Repairs non-manifold edges: drops or flips whole patches, to balance as many of those edges as
 * possible. Two kinds of patch are dropped: an interior wall, which lies inside a solid, and a
 * dangling patch, which hangs off one and has a boundary of its own. */
#include <stdlib.h>

#include "patches.h"
#include "rays.h"

enum { MAX_SWEEPS = 8 };

typedef enum { FLIP, DROP_OR_RESTORE } edit;

static bool is_kept(const ff_patch_set *set, const ff_patch *p) {
    return set->t->faces[p->largest].role == FF_ROLE_SOLID;
}

/* Returns the edit's cost at the non-manifold edges: for a flip, the rise in their total imbalance,
 * and otherwise the rise in the number that have odd degree. An edit is its own inverse. */
static int64_t apply_edit(ff_patch_set *set, const ff_patch *p, edit kind) {
    ff_topology *t = set->t;
    const int step = kind == FLIP ? -2 : is_kept(set, p) ? -1 : 1;
    int64_t cost = 0;
    FF_EACH_FACE(f, set, p) {
        for (int32_t half_edge = 3 * *f; half_edge < 3 * *f + t->ndim; half_edge++) {
            if (!ff_is_non_manifold(t, half_edge)) continue;
            const int32_t was = t->imbalance[t->edge[half_edge]],
                          now = was + step * ff_half_edge_direction(t, half_edge);
            t->imbalance[t->edge[half_edge]] = now;
            cost += kind == DROP_OR_RESTORE ? (now % 2 != 0) - (was % 2 != 0) : abs(now) - abs(was);
        }
        if (kind == DROP_OR_RESTORE) t->faces[*f].role = step > 0 ? FF_ROLE_SOLID : FF_ROLE_IGNORED;
        if (kind == FLIP) t->faces[*f].orientation *= -1;
    }
    return cost;
}

/* Keeps the edit only if it lowers the cost. */
static bool try_edit(ff_patch_set *set, const ff_patch *p, edit kind) {
    if (apply_edit(set, p, kind) < 0) return true;
    apply_edit(set, p, kind);
    return false;
}

typedef enum { ANY_FACE, KEPT_FACES, OWN_SHELL } face_filter;

/* How many faces a ray hits in front of this one if `sign` is 1, or behind it if -1. ANY_FACE stops
 * at the first hit. The count is too low once the ray budget is spent. */
static int count_hits(ff_topology *t, int32_t face, int sign, face_filter which) {
    const ff_ray ray = ff_ray_from_face(t, face, 0, sign, true);
    int count = 0;
    ff_traversal traversal;
    ff_traversal_start(&traversal);
    for (int32_t f; (f = ff_traversal_next_in_budget(&traversal, t, &ray)) >= 0;) {
        if (which != ANY_FACE && t->faces[f].role != FF_ROLE_SOLID) continue;
        if (which == OWN_SHELL && t->shell[f] != t->shell[face]) continue;
        count += ff_ray_crossing(&ray, &t->faces[f]) != 0;
        if (which == ANY_FACE && count > 0) break;
    }
    return count;
}

/* Whether other faces lie on both sides of it. Two faces are tried, since a ray may escape through
 * a hole. */
static bool is_occluded(const ff_patch_set *set, const ff_patch *p) {
    for (int i = 0; i < 2; i++) {
        const int32_t face = set->order[i ? p->end - 1 : p->begin];
        if (count_hits(set->t, face, 1, ANY_FACE) && count_hits(set->t, face, -1, ANY_FACE))
            return true;
    }
    return false;
}

static bool is_dangling(const ff_patch *p) {
    return p->boundary_length >= p->non_manifold_length;
}

/* Dangling patches first, and then the smaller ones, which are more likely to be wrong. */
static int compare_patches(const void *left, const void *right) {
    const ff_patch *a = left, *b = right;
    if (is_dangling(a) != is_dangling(b)) return is_dangling(a) ? -1 : 1;
    if (a->area != b->area) return a->area < b->area ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

#define EACH_NON_MANIFOLD_PATCH(p, set)                                        \
    for (ff_patch *p = (set)->patches; p < (set)->patches + (set)->count; p++) \
        if (p->non_manifold_length > 0)

/* Lists the non-manifold edges that a patch does not balance by itself, and returns how many. */
static int32_t list_unbalanced_edges(ff_patch_set *set, const ff_patch *p, int32_t *edges) {
    const ff_topology *t = set->t;
    int32_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        FF_EACH_FACE(f, set, p) {
            for (int32_t half_edge = 3 * *f; half_edge < 3 * *f + t->ndim; half_edge++) {
                if (!ff_is_non_manifold(t, half_edge)) continue;
                int32_t *own = &set->patch_imbalance[t->edge[half_edge]];
                if (pass == 1 && *own != 0) edges[count++] = t->edge[half_edge];
                *own = pass == 0 ? *own + ff_half_edge_direction(t, half_edge) : 0;
            }
        }
    }
    return count;
}

/* Two solids that touch both hold their shared wall, so it has more copies than the faces that have
 * the fewest. */
static ff_status drop_shared_walls(ff_patch_set *set) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = set->t->ctx};
    const ff_topology *t = set->t;
    int32_t *copies, *edges, fewest = INT32_MAX;
    FF_POOL_ARRAY(&pool, copies, t->face_count);
    FF_POOL_ARRAY(&pool, edges, t->edge_count);
    for (int32_t f = 0; f < t->face_count; f++)
        if (t->original[f] >= 0) copies[t->original[f]]++;
    for (int32_t f = 0; f < t->face_count; f++)
        if (copies[f] > 0 && copies[f] < fewest) fewest = copies[f];
    EACH_NON_MANIFOLD_PATCH(p, set) {
        bool is_duplicated = true;
        FF_EACH_FACE(f, set, p) is_duplicated &= copies[*f] > fewest;
        if (is_duplicated && list_unbalanced_edges(set, p, edges) > 0 && is_occluded(set, p))
            apply_edit(set, p, DROP_OR_RESTORE);
    }
    return FF_OK;
}

/* No flip can balance an edge of odd degree, so patches are dropped. A patch that is visible from
 * outside is dropped only if it dangles. */
static void make_degrees_even(ff_patch_set *set) {
    for (int sweep = 0, changes = 1; sweep < MAX_SWEEPS && changes > 0; sweep++) {
        changes = 0;
        EACH_NON_MANIFOLD_PATCH(p, set)
        if (!is_kept(set, p)) changes += try_edit(set, p, DROP_OR_RESTORE);
        EACH_NON_MANIFOLD_PATCH(p, set) {
            if (!is_kept(set, p) || !try_edit(set, p, DROP_OR_RESTORE)) continue;
            if (is_dangling(p) || is_occluded(set, p))
                changes++;
            else
                apply_edit(set, p, DROP_OR_RESTORE);
        }
    }
}

/* Whether a patch that was dropped as occluded lies inside the kept faces, by ray parity. True if
 * the ray budget is spent. */
static bool is_wall(ff_topology *t, const ff_patch *p) {
    return count_hits(t, p->largest, 1, KEPT_FACES) % 2 ||
           count_hits(t, p->largest, -1, KEPT_FACES) % 2 || t->budget < 0;
}

/* A hole also leaves edges of odd degree, which may have caused part of the outer surface to be
 * dropped. A patch stays dropped only if it is inside the kept faces, or dangles from a larger
 * surface that is closed without it. */
static void restore_outer_patches(ff_patch_set *set) {
    ff_topology *t = set->t;
    ff_reset_ray_budget(t);
    double surplus = 0; /* the kept area minus that of the dropped dangling patches */
    for (const ff_patch *p = set->patches; p < set->patches + set->count; p++)
        surplus += is_kept(set, p) ? p->area : is_dangling(p) ? -p->area : 0;
    bool is_closed = surplus > 0;
    ff_update_imbalance(set->t);
    for (int32_t j = 0; j < t->edge_count; j++) is_closed &= t->imbalance[j] % 2 == 0;
    EACH_NON_MANIFOLD_PATCH(p, set)
    p->stays_dropped = !is_kept(set, p) && (is_dangling(p) ? is_closed : is_wall(t, p));
    EACH_NON_MANIFOLD_PATCH(p, set)
    if (!is_kept(set, p) && !p->stays_dropped) apply_edit(set, p, DROP_OR_RESTORE);
}

/* Greedy flips, until none lowers the imbalance. */
static void orient_by_imbalance(ff_patch_set *set) {
    for (int sweep = 0, changes = 1; sweep < MAX_SWEEPS && changes > 0; sweep++) {
        changes = 0;
        EACH_NON_MANIFOLD_PATCH(p, set)
        if (is_kept(set, p) && !is_dangling(p)) changes += try_edit(set, p, FLIP);
    }
}

/* In a shell that has no hole but is inconsistently oriented, the even-odd rule gives the
 * inside. */
static ff_status orient_by_parity(ff_patch_set *set) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = set->t->ctx};
    ff_topology *t = set->t;
    ff_reset_ray_budget(t);
    enum { DISAGREES = 1, HAS_HOLE = 2 };
    uint8_t *state;
    FF_POOL_ARRAY(&pool, state, t->shell_count);
    for (int32_t half_edge = 0; half_edge < 3 * t->face_count; half_edge++)
        if (t->edge[half_edge] >= 0 && t->imbalance[t->edge[half_edge]] != 0)
            state[t->shell[half_edge / 3]] |=
                t->imbalance[t->edge[half_edge]] % 2 ? HAS_HOLE : DISAGREES;
    EACH_NON_MANIFOLD_PATCH(p, set) {
        if (is_kept(set, p) && state[t->shell[p->largest]] == DISAGREES &&
            count_hits(t, p->largest, 1, OWN_SHELL) % 2 >
                count_hits(t, p->largest, -1, OWN_SHELL) % 2 &&
            t->budget >= 0)
            apply_edit(set, p, FLIP);
    }
    return FF_OK;
}

/* Patches that need one another to balance a non-manifold edge are merged into one shell. */
static ff_status find_shells(ff_patch_set *set) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = set->t->ctx};
    ff_topology *t = set->t;
    int32_t *parent, *edges, *last_patch;
    FF_TRY(ff_union_find_make(&pool, &parent, set->count));
    FF_POOL_ARRAY(&pool, edges, t->edge_count);
    FF_POOL_ARRAY(&pool, last_patch, t->edge_count);
    EACH_NON_MANIFOLD_PATCH(p, set) {
        const int32_t number = (int32_t)(p - set->patches);
        for (int32_t i = is_kept(set, p) ? list_unbalanced_edges(set, p, edges) : 0; i-- > 0;) {
            if (last_patch[edges[i]]) ff_union_find_merge(parent, last_patch[edges[i]] - 1, number);
            last_patch[edges[i]] = number + 1;
        }
    }
    t->shell_count = ff_union_find_label(parent, set->count);
    for (int32_t i = 0; i < set->count; i++)
        FF_EACH_FACE(f, set, &set->patches[i]) t->shell[*f] = parent[i];
    return FF_OK;
}

ff_status ff_resolve_non_manifold_edges(ff_patch_set *set) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = set->t->ctx};
    FF_POOL_ARRAY(&pool, set->patch_imbalance, set->t->edge_count);
    qsort(set->patches, (size_t)set->count, sizeof *set->patches, compare_patches);
    ff_update_imbalance(set->t);
    ff_reset_ray_budget(set->t);
    FF_TRY(drop_shared_walls(set));
    make_degrees_even(set);
    restore_outer_patches(set);
    FF_TRY(find_shells(set));
    ff_update_imbalance(set->t);
    FF_TRY(orient_by_parity(set));
    orient_by_imbalance(set);
    return FF_OK;
}
