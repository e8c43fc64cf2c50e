/* Meshes: the faces that cross or touch others. Any doubt counts as a touch, which only costs the
 * points near it a ray. */
#include "mesh_build.h"

/* Boxes of long faces at a slant nearly all overlap. Past this much work, every face is doubtful. */
enum { PAIRS_A_FACE = 100, SPARE_PAIRS = 1 << 18 };

typedef struct {
    double low[3], high[3];
} box;

typedef struct {
    const ff_topology *t;
    const ff_node *nodes;
    box *boxes; /* upright, of each child of each node */
    int64_t budget;
} search;

/* Two faces, from a corner of the first. Corners that they share are left out. */
typedef struct {
    ff_xyz corner[2][3];
    int count;
    bool is_joined;
    double size;
} pair;

static double magnitude(ff_xyz v) {
    return fabs(v.x) + fabs(v.y) + fabs(v.z);
}

/* At a common corner, the plane passes through that, and one of the faces may lie in it. */
static inline bool separates(const pair *p, ff_xyz axis) {
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (int s = 0; s < 2; s++) {
        for (int k = 0; k < p->count; k++) {
            const double x = ff_xyz_dot(axis, p->corner[s][k]);
            low[s] = x < low[s] ? x : low[s];
            high[s] = x > high[s] ? x : high[s];
        }
    }
    const double gap = 1e-9 * p->size * magnitude(axis), rounding = 1e-5 * gap;
    for (int s = 0; s < 2; s++) {
        const bool is_below = high[s] + gap < low[1 - s];
        if (is_below && (!p->is_joined || (high[s] <= rounding && low[1 - s] >= -rounding)))
            return true;
    }
    return false;
}

static ff_xyz edge_of(const ff_face *face, int k) {
    return ff_xyz_minus(face->corner[k == 2 ? 0 : k + 1], face->corner[k]);
}

static bool has_separating_axis(const pair *p, const ff_face *const face[2], int ndim) {
    ff_xyz between = {0, 0, 0};
    for (int k = 0; k < p->count; k++)
        between = ff_xyz_add(between, 1, ff_xyz_minus(p->corner[1][k], p->corner[0][k]));
    if (separates(p, between) || separates(p, face[0]->normal) || separates(p, face[1]->normal))
        return true;
    for (int i = 0; i < 6; i++) {
        const ff_xyz edge = edge_of(face[i % 2], i / 2);
        if (separates(p, ndim == 2 ? edge : ff_xyz_cross(edge, face[i % 2]->normal))) return true;
    }
    for (int i = 0; i < 9 && ndim == 3; i++)
        if (separates(p, ff_xyz_cross(edge_of(face[0], i / 3), edge_of(face[1], i % 3)))) return true;
    if (!p->is_joined) return false;
    /* Two narrow fans from one corner are parted by the plane between their middles. */
    between = (ff_xyz){0, 0, 0};
    for (int i = 0; i < 4; i++) {
        const ff_xyz edge = p->corner[i % 2][i / 2];
        between = ff_xyz_add(between, (i % 2 ? 1 : -1) / ff_xyz_length(edge), edge);
    }
    return separates(p, between);
}

static bool may_touch(const ff_topology *t, int32_t a, int32_t b) {
    const ff_face *const face[2] = {&t->faces[a], &t->faces[b]};
    int shared[2] = {0, 0}, common = 0, origin = 0;
    for (int i = 0; i < t->ndim; i++)
        for (int k = 0; k < t->ndim; k++)
            if (t->point[3 * a + i] == t->point[3 * b + k])
                shared[0] |= 1 << i, shared[1] |= 1 << k, common++, origin = i;
    if (common == t->ndim - 1) /* only by folding flat, or at a junction, which is doubtful anyway */
        return ff_xyz_dot(face[0]->normal, face[1]->normal) * face[0]->way * face[1]->way < 1e-12 - 1;
    pair p;
    p.is_joined = common > 0;
    p.size = 0;
    for (int s = 0; s < 2; s++) {
        p.count = 0;
        for (int k = 0; k < t->ndim; k++) {
            if (shared[s] >> k & 1) continue;
            const ff_xyz corner = ff_xyz_minus(face[s]->corner[k], face[0]->corner[origin]);
            p.corner[s][p.count++] = corner;
            p.size += magnitude(corner);
        }
    }
    return !has_separating_axis(&p, face, t->ndim);
}

static void widen(box *b, const double low[3], const double high[3]) {
    for (int d = 0; d < 3; d++) {
        b->low[d] = low[d] < b->low[d] ? low[d] : b->low[d];
        b->high[d] = high[d] > b->high[d] ? high[d] : b->high[d];
    }
}

/* Children come after their node. Only the faces of solids take up room. */
static void find_boxes(search *s) {
    for (int64_t i = s->t->tree->nodes * FF_BRANCHES; i-- > 0;) {
        const int32_t child = s->nodes[i / FF_BRANCHES].child[i % FF_BRANCHES];
        box own = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
        for (int b = 0; b < FF_BRANCHES && child > 0; b++) {
            const box *below = &s->boxes[(int64_t)child * FF_BRANCHES + b];
            widen(&own, below->low, below->high);
        }
        for (int k = 0; k < 3 && child < 0 && s->t->faces[~child].role == FF_ROLE_SOLID; k++) {
            const ff_xyz c = s->t->faces[~child].corner[k];
            const double at[3] = {c.x, c.y, c.z};
            widen(&own, at, at);
        }
        s->boxes[i] = own;
    }
}

static bool overlap(const box *a, const box *b) {
    int all = 1;
    for (int d = 0; d < 3; d++) all &= (a->low[d] <= b->high[d]) & (b->low[d] <= a->high[d]);
    return all;
}

/* For two children whose boxes overlap, each given by its node and branch. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than twice FF_MAX_DEPTH
static void compare(search *s, int64_t a, int64_t b) {
    const int32_t first = s->nodes[a / FF_BRANCHES].child[a % FF_BRANCHES],
                  second = s->nodes[b / FF_BRANCHES].child[b % FF_BRANCHES];
    if (--s->budget < 0) return;
    if (first < 0 && second < 0) {
        ff_face *faces = s->t->faces;
        if (!(faces[~first].is_doubtful && faces[~second].is_doubtful) &&
            may_touch(s->t, ~first, ~second))
            faces[~first].is_doubtful = faces[~second].is_doubtful = true;
        return;
    }
    const int64_t below = (int64_t)(first > 0 ? first : second) * FF_BRANCHES,
                  other = first > 0 ? b : a;
    for (int64_t i = below; i < below + FF_BRANCHES; i++)
        if (overlap(&s->boxes[i], &s->boxes[other])) compare(s, other, i);
}

ff_status ff_mark_crossings(ff_topology *t) {
    FF_SCOPED(ff_arena_release) ff_arena arena = {.ctx = t->ctx};
    search s = {t, t->tree->memory, NULL, (int64_t)PAIRS_A_FACE * t->count + SPARE_PAIRS};
    FF_TAKE(&arena, s.boxes, t->tree->nodes * FF_BRANCHES);
    find_boxes(&s);
    for (int64_t a = 0; a < t->tree->nodes * FF_BRANCHES; a++)
        for (int64_t b = a + 1; b % FF_BRANCHES != 0; b++)
            if (overlap(&s.boxes[a], &s.boxes[b])) compare(&s, a, b);
    for (int32_t side = 0; side < 3 * t->count; side++)
        if (s.budget < 0 || (t->joint[side] >= 0 && ff_twin(t, side) < 0))
            t->faces[side / 3].is_doubtful = true;
    return FF_OK;
}
