/* Finds the faces that intersect or touch others, by colliding the BVH with itself and applying the
 * separating axis test. The test is conservative: a false positive only makes the queries near that
 * face cast a ray. */
#include "build.h"

/* The boxes of long diagonal faces nearly all overlap. Past this many pairs, the search stops and
 * marks every face as unreliable. */
enum { PAIRS_PER_FACE = 100, BASE_PAIRS = 1 << 18 };

/* An axis-aligned box for each child of a node. */
typedef struct {
    double low[3][FF_BVH_WIDTH], high[3][FF_BVH_WIDTH];
} boxes;

typedef struct {
    const ff_topology *t;
    const ff_bvh_node *nodes;
    boxes *boxes;
    int64_t budget;
} search;

/* Two faces, relative to a corner of the first. A shared vertex comes third, and is left out of the
 * projections. */
typedef struct {
    ff_xyz corner[2][3];
    double size;
} face_pair;

static double l1_norm(ff_xyz v) {
    return fabs(v.x) + fabs(v.y) + fabs(v.z);
}

/* With a shared vertex, the separating plane passes through it, and may contain one of the
 * faces. */
FF_INLINE bool separates(const face_pair *p, bool shares_vertex, ff_xyz axis) {
    double low[2], high[2];
    FF_UNROLL
    for (int s = 0; s < 2; s++) {
        low[s] = high[s] = ff_xyz_dot(axis, p->corner[s][0]);
        FF_UNROLL
        for (int k = 1; k < 3 - shares_vertex; k++) {
            const double x = ff_xyz_dot(axis, p->corner[s][k]);
            low[s] = x < low[s] ? x : low[s];
            high[s] = x > high[s] ? x : high[s];
        }
    }
    const double gap = 1e-9 * p->size * l1_norm(axis),
                 rounding = shares_vertex ? 1e-5 * gap : INFINITY;
    int is_apart = 0;
    FF_UNROLL
    for (int s = 0; s < 2; s++)
        is_apart |=
            (high[s] + gap < low[1 - s]) & (high[s] <= rounding) & (low[1 - s] >= -rounding);
    return is_apart;
}

static ff_xyz edge_of(const ff_face *face, int k) {
    return ff_xyz_minus(face->corner[k == 2 ? 0 : k + 1], face->corner[k]);
}

FF_INLINE bool has_separating_axis(face_pair *p, bool shares_vertex, const ff_face *const face[2],
                                   int ndim) {
    ff_xyz between = {0, 0, 0};
    p->size = 0;
    FF_UNROLL
    for (int k = 0; k < 3 - shares_vertex; k++) {
        between = ff_xyz_add(between, 1, ff_xyz_minus(p->corner[1][k], p->corner[0][k]));
        p->size += l1_norm(p->corner[0][k]) + l1_norm(p->corner[1][k]);
    }
    if (separates(p, shares_vertex, between)) return true;
    for (int i = 0; i < 6; i++) {
        const ff_xyz edge = edge_of(face[i % 2], i / 2);
        if (separates(p, shares_vertex, ndim == 2 ? edge : ff_xyz_cross(edge, face[i % 2]->normal)))
            return true;
    }
    for (int s = 0; s < 2; s++)
        if (separates(p, shares_vertex, face[s]->normal)) return true;
    for (int i = 0; i < 9 && ndim == 3; i++)
        if (separates(p, shares_vertex,
                      ff_xyz_cross(edge_of(face[0], i / 3), edge_of(face[1], i % 3))))
            return true;
    if (!shares_vertex) return false;
    /* For two narrow triangles at one vertex, try the plane between their bisectors. */
    between = (ff_xyz){0, 0, 0};
    for (int i = 0; i < 4; i++) {
        const ff_xyz edge = p->corner[i % 2][i / 2];
        between = ff_xyz_add(between, (i % 2 ? 1 : -1) / ff_xyz_length(edge), edge);
    }
    return separates(p, true, between);
}

static bool may_intersect(const ff_topology *t, int32_t a, int32_t b) {
    const ff_face *const face[2] = {&t->faces[a], &t->faces[b]};
    unsigned same = 0; /* bit 3 i + k, for corner i of the first and k of the second */
    FF_UNROLL
    for (int i = 0; i < 3; i++) {
        FF_UNROLL
        for (int k = 0; k < 3; k++)
            same |= (unsigned)(t->vertex[3 * a + i] == t->vertex[3 * b + k]) << (3 * i + k);
    }
    /* Faces that share an edge intersect only if they fold onto each other. Those on a non-manifold
     * edge are marked anyway. */
    if (t->ndim == 2 ? same : same & (same - 1))
        return ff_xyz_dot(face[0]->normal, face[1]->normal) * face[0]->orientation *
                   face[1]->orientation <
               1e-12 - 1;
    static const int after[5] = {1, 2, 0, 1, 2};
    const int bit = __builtin_ctz(same | 1 << 8), last[2] = {bit / 3, bit % 3};
    face_pair p;
    FF_UNROLL
    for (int s = 0; s < 2; s++) {
        FF_UNROLL
        for (int k = 0; k < 3; k++)
            p.corner[s][k] =
                ff_xyz_minus(face[s]->corner[after[last[s] + k]], face[0]->corner[last[0]]);
    }
    return same ? !has_separating_axis(&p, true, face, 3)
                : !has_separating_axis(&p, false, face, t->ndim);
}

static void widen(boxes *own, int b, int d, double low, double high) {
    own->low[d][b] = low < own->low[d][b] ? low : own->low[d][b];
    own->high[d][b] = high > own->high[d][b] ? high : own->high[d][b];
}

/* Sets a node's boxes from its children's. Only the faces of solids are included. */
static void find_boxes(search *s, int64_t node) {
    boxes *own = &s->boxes[node];
    for (int b = 0; b < FF_BVH_WIDTH; b++) {
        const int32_t child = s->nodes[node].child[b];
        for (int d = 0; d < 3; d++) {
            own->low[d][b] = INFINITY, own->high[d][b] = -INFINITY;
            for (int i = 0; i < FF_BVH_WIDTH && child > 0; i++)
                widen(own, b, d, s->boxes[child].low[d][i], s->boxes[child].high[d][i]);
        }
        for (int k = 0; k < 3 && child < 0 && s->t->faces[~child].role == FF_ROLE_SOLID; k++) {
            const ff_xyz c = s->t->faces[~child].corner[k];
            widen(own, b, 0, c.x, c.x), widen(own, b, 1, c.y, c.y), widen(own, b, 2, c.z, c.z);
        }
    }
}

/* Bit i is set if box i of the first overlaps the other's box b. */
FF_INLINE unsigned overlaps(const boxes *first, const boxes *other, int b) {
    double gap[FF_BVH_WIDTH];
    for (int i = 0; i < FF_BVH_WIDTH; i++) {
        double widest = 0;
        FF_UNROLL
        for (int d = 0; d < 3; d++) {
            const double above = first->low[d][i] - other->high[d][b],
                         below = other->low[d][b] - first->high[d][i];
            widest = above > widest ? above : widest;
            widest = below > widest ? below : widest;
        }
        gap[i] = widest;
    }
    unsigned bits = 0;
    FF_UNROLL
    for (int i = 0; i < FF_BVH_WIDTH; i++) bits |= (unsigned)(gap[i] <= 0) << i;
    return bits;
}

/* Tests child b of node `other` against those children of node `first` that have a bit set. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than twice FF_BVH_DEPTH
static void collide(search *s, int32_t first, unsigned bits, int32_t other, int b) {
    ff_face *faces = s->t->faces;
    const int32_t theirs = s->nodes[other].child[b];
    for (; bits && --s->budget >= 0; bits &= bits - 1) {
        const int i = __builtin_ctz(bits);
        const int32_t own = s->nodes[first].child[i];
        if (theirs > 0)
            collide(s, theirs, overlaps(&s->boxes[theirs], &s->boxes[first], i), first, i);
        else if (own > 0)
            collide(s, own, overlaps(&s->boxes[own], &s->boxes[other], b), other, b);
        else if (may_intersect(s->t, ~own, ~theirs))
            faces[~own].is_unreliable = faces[~theirs].is_unreliable = true;
    }
}

ff_status ff_mark_self_intersections(ff_topology *t) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    search s = {t, t->bvh->memory, NULL, (int64_t)PAIRS_PER_FACE * t->face_count + BASE_PAIRS};
    FF_POOL_ARRAY(&pool, s.boxes, t->bvh->nodes);
    for (int32_t node = (int32_t)t->bvh->nodes; node-- > 0;) { /* children before parents */
        find_boxes(&s, node);
        for (int b = 1; b < FF_BVH_WIDTH; b++)
            collide(&s, node, overlaps(&s.boxes[node], &s.boxes[node], b) & ((1U << b) - 1), node,
                    b);
    }
    for (int32_t half_edge = 0; half_edge < 3 * t->face_count; half_edge++)
        if (s.budget < 0 || (t->edge[half_edge] >= 0 && ff_twin(t, half_edge) < 0))
            t->faces[half_edge / 3].is_unreliable = true;
    return FF_OK;
}
