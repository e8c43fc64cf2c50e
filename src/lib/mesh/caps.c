/* Meshes: faces that close the holes and cracks of the solids.
 *
 * Any caps with the right rim give the same winding number. Small ones make it quick. */
#include "build.h"

typedef struct {
    const ff_topology *t;
    ff_xyz *place; /* of each point */
    ff_face *caps; /* NULL while they are counted */
    int64_t count;
} capping;

static bool is_same(ff_xyz a, ff_xyz b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* A segment is from a to b. */
static void add_cap(capping *c, ff_xyz a, ff_xyz b, ff_xyz third) {
    const int ndim = c->t->ndim;
    if (is_same(a, b) || (ndim == 3 && (is_same(a, third) || is_same(b, third)))) return;
    if (c->caps) {
        c->caps[c->count] = (ff_face){.corner = {a, b, ndim == 3 ? third : b}};
        ff_set_normal(&c->caps[c->count], ndim);
    }
    c->count++;
}

/* Joins each side to the places of its points, so that what is left open has its rim on those. */
static void fill_cracks(capping *c) {
    const ff_topology *t = c->t;
    for (int32_t side = 0; side < 3 * t->count; side++) {
        const ff_face *face = &t->faces[side / 3];
        if (t->joint[side] < 0 || face->role != FF_ROLE_SOLID) continue;
        int32_t from = side, to = ff_next_corner(side);
        if (t->ndim == 3 && face->way < 0) FF_SWAP(from, to);
        const ff_xyz a = ff_corner_at(t, from), b = ff_corner_at(t, to),
                     near_a = c->place[t->point[from]], near_b = c->place[t->point[to]];
        if (t->ndim == 3) {
            add_cap(c, b, a, near_a);
            add_cap(c, b, near_a, near_b);
        } else if (ff_direction(t, side) > 0) {
            add_cap(c, near_a, a, a);
        } else {
            add_cap(c, a, near_a, a);
        }
    }
}

/* Cuts off every other corner, again and again, so that the faces by the rim are the smallest. */
static void fill_loop(capping *c, const int32_t *loop, int64_t length) {
    for (int64_t step = 1; step < length; step *= 2)
        for (int64_t i = 0; i + step < length; i += 2 * step)
            add_cap(c, c->place[loop[i]], c->place[loop[i + step]],
                    c->place[loop[i + 2 * step < length ? i + 2 * step : 0]]);
}

/* The edges that the caps need, or in 2-D the ends of curves: `from` or `to` is then -1. */
typedef struct {
    int32_t count, *from, *to;
} rim;

static ff_status find_rim(rim *r, ff_pool *pool, const ff_topology *t) {
    int64_t count = 0;
    for (int32_t j = 0; j < t->joints; j++) count += ff_abs(t->net[j]);
    FF_TAKE(pool, r->from, count);
    FF_TAKE(pool, r->to, count);
    for (int32_t j = 0; j < t->joints; j++) {
        for (int64_t n = ff_abs(t->net[j]); n > 0; n--) {
            const int32_t side = t->sides.member[t->sides.start[j]], a = t->point[side],
                          b = t->ndim == 3 ? t->point[ff_next_corner(side)] : -1;
            const bool leaves_a = (t->net[j] < 0) == (t->ndim == 2 || a < b);
            r->from[r->count] = leaves_a ? a : b;
            r->to[r->count++] = leaves_a ? b : a;
        }
    }
    return FF_OK;
}

/* Ends are paired like brackets. They come in the order of the tree, so most pairs are near. */
static void join_ends(capping *c, const rim *r, int32_t *stack) {
    for (int32_t i = 0, depth = 0; i < r->count; i++) {
        if (depth == 0 || (r->from[stack[depth - 1]] < 0) == (r->from[i] < 0)) {
            stack[depth++] = i;
            continue;
        }
        const int32_t other = stack[--depth];
        const ff_xyz end = c->place[ff_max(r->to[i], r->to[other])];
        add_cap(c, c->place[ff_max(r->from[i], r->from[other])], end, end);
    }
}

/* Follows the rim, and fills a loop each time that it comes back to a point on its path. As many
 * edges leave a point as reach it, so only the start can be a dead end. */
static ff_status fill_holes(capping *c, const rim *r) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = c->t->ctx};
    const int32_t points = c->t->points;
    int32_t *path, *depth_of, *used;
    FF_TAKE(&pool, path, r->count);
    if (c->t->ndim == 2) return join_ends(c, r, path), FF_OK;
    ff_groups leaving;
    FF_TRY(ff_group(&pool, &leaving, r->from, points, r->count));
    FF_TAKE(&pool, depth_of, points);
    FF_TAKE(&pool, used, points);
    for (int32_t start = 0; start < points; start++) {
        for (int32_t at = start, depth = 0; used[at] < ff_group_size(&leaving, at);) {
            path[depth++] = at;
            depth_of[at] = depth;
            at = r->to[leaving.member[leaving.start[at] + used[at]++]];
            if (depth_of[at] == 0) continue;
            const int32_t first = depth_of[at] - 1;
            fill_loop(c, path + first, depth - first);
            while (depth > first) depth_of[path[--depth]] = 0;
        }
    }
    return FF_OK;
}

ff_status ff_find_caps(ff_topology *t, ff_pool *pool, ff_face **caps, int64_t *count) {
    capping c = {.t = t};
    rim r = {0};
    ff_sum_joints(t);
    FF_TRY(find_rim(&r, pool, t));
    FF_TAKE(pool, c.place, t->points);
    for (int32_t corner = 0; corner < 3 * t->count; corner++)
        c.place[t->point[corner]] = ff_corner_at(t, corner);
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1) FF_TAKE(pool, c.caps, c.count);
        c.count = 0;
        if (t->has_cracks) fill_cracks(&c);
        FF_TRY(fill_holes(&c, &r));
    }
    *caps = c.caps;
    *count = c.count;
    return FF_OK;
}
