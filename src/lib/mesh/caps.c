/* Hole filling: builds the caps that close the holes and cracks of the solids.
 *
 * Any caps with the right boundary give the same winding number, but small ones make queries
 * faster. */
#include "build.h"

typedef struct {
    const ff_topology *t;
    ff_xyz *position; /* of each welded vertex */
    ff_face *caps;    /* NULL in the pass that only counts them */
    int64_t count;
} cap_builder;

static bool is_same(ff_xyz a, ff_xyz b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* Skips a collapsed face. In 2-D, the cap is the segment from a to b. */
static void add_cap(cap_builder *c, ff_xyz a, ff_xyz b, ff_xyz third) {
    const int ndim = c->t->ndim;
    if (is_same(a, b) || (ndim == 3 && (is_same(a, third) || is_same(b, third)))) return;
    if (c->caps) {
        c->caps[c->count] = (ff_face){.corner = {a, b, ndim == 3 ? third : b}};
        ff_init_face(&c->caps[c->count], ndim);
    }
    c->count++;
}

/* Bridges each half-edge to the welded positions of its ends, so that the remaining boundary runs
 * through those positions. */
static void fill_cracks(cap_builder *c) {
    const ff_topology *t = c->t;
    for (int32_t half_edge = 0; half_edge < 3 * t->face_count; half_edge++) {
        const ff_face *face = &t->faces[half_edge / 3];
        if (t->edge[half_edge] < 0 || face->role != FF_ROLE_SOLID) continue;
        int32_t from = half_edge, to = ff_next_corner(half_edge);
        if (t->ndim == 3 && face->orientation < 0) FF_SWAP(from, to);
        const ff_xyz a = ff_corner_at(t, from), b = ff_corner_at(t, to),
                     near_a = c->position[t->vertex[from]], near_b = c->position[t->vertex[to]];
        if (t->ndim == 3) {
            add_cap(c, b, a, near_a);
            add_cap(c, b, near_a, near_b);
        } else if (ff_half_edge_direction(t, half_edge) > 0) {
            add_cap(c, near_a, a, a);
        } else {
            add_cap(c, a, near_a, a);
        }
    }
}

/* Ear clipping of every other vertex, repeatedly, so that the caps next to the boundary are the
 * smallest. */
static void triangulate_loop(cap_builder *c, const int32_t *loop, int64_t length) {
    for (int64_t step = 1; step < length; step *= 2)
        for (int64_t i = 0; i + step < length; i += 2 * step)
            add_cap(c, c->position[loop[i]], c->position[loop[i + step]],
                    c->position[loop[i + 2 * step < length ? i + 2 * step : 0]]);
}

/* The directed boundary edges that the caps must have. In 2-D they are the ends of curves, and
 * either `from` or `to` is -1. */
typedef struct {
    int32_t count, *from, *to;
} boundary;

static ff_status find_boundary(boundary *open_edges, ff_pool *pool, const ff_topology *t) {
    int64_t count = 0;
    for (int32_t j = 0; j < t->edge_count; j++) count += ff_abs(t->imbalance[j]);
    FF_POOL_ARRAY(pool, open_edges->from, count);
    FF_POOL_ARRAY(pool, open_edges->to, count);
    for (int32_t j = 0; j < t->edge_count; j++) {
        for (int64_t n = ff_abs(t->imbalance[j]); n > 0; n--) {
            const int32_t half_edge = t->half_edges.member[t->half_edges.start[j]],
                          a = t->vertex[half_edge],
                          b = t->ndim == 3 ? t->vertex[ff_next_corner(half_edge)] : -1;
            const bool leaves_a = (t->imbalance[j] < 0) == (t->ndim == 2 || a < b);
            open_edges->from[open_edges->count] = leaves_a ? a : b;
            open_edges->to[open_edges->count++] = leaves_a ? b : a;
        }
    }
    return FF_OK;
}

/* In 2-D, pairs starts with ends as brackets are matched. They come in BVH order, so most pairs are
 * close together. */
static void join_ends(cap_builder *c, const boundary *open_edges, int32_t *stack) {
    for (int32_t i = 0, depth = 0; i < open_edges->count; i++) {
        if (depth == 0 || (open_edges->from[stack[depth - 1]] < 0) == (open_edges->from[i] < 0)) {
            stack[depth++] = i;
            continue;
        }
        const int32_t other = stack[--depth];
        const ff_xyz end = c->position[ff_max(open_edges->to[i], open_edges->to[other])];
        add_cap(c, c->position[ff_max(open_edges->from[i], open_edges->from[other])], end, end);
    }
}

/* Follows the boundary edges, and fills a boundary loop whenever the path returns to one of its
 * vertices. Every vertex has equal in- and out-degree, so a path can end only at its start. */
static ff_status fill_holes(cap_builder *c, const boundary *open_edges) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = c->t->ctx};
    const int32_t vertex_count = c->t->vertex_count;
    int32_t *path, *depth_of, *used;
    FF_POOL_ARRAY(&pool, path, open_edges->count);
    if (c->t->ndim == 2) return join_ends(c, open_edges, path), FF_OK;
    ff_groups leaving;
    FF_TRY(ff_group(&pool, &leaving, open_edges->from, vertex_count, open_edges->count));
    FF_POOL_ARRAY(&pool, depth_of, vertex_count);
    FF_POOL_ARRAY(&pool, used, vertex_count);
    for (int32_t start = 0; start < vertex_count; start++) {
        for (int32_t at = start, depth = 0; used[at] < ff_group_size(&leaving, at);) {
            path[depth++] = at;
            depth_of[at] = depth;
            at = open_edges->to[leaving.member[leaving.start[at] + used[at]++]];
            if (depth_of[at] == 0) continue;
            const int32_t first = depth_of[at] - 1;
            triangulate_loop(c, path + first, depth - first);
            while (depth > first) depth_of[path[--depth]] = 0;
        }
    }
    return FF_OK;
}

ff_status ff_find_caps(ff_topology *t, ff_pool *pool, ff_face **caps, int64_t *count) {
    cap_builder c = {.t = t};
    boundary open_edges = {0};
    ff_update_imbalance(t);
    FF_TRY(find_boundary(&open_edges, pool, t));
    FF_POOL_ARRAY(pool, c.position, t->vertex_count);
    for (int32_t corner = 0; corner < 3 * t->face_count; corner++)
        c.position[t->vertex[corner]] = ff_corner_at(t, corner);
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1) FF_POOL_ARRAY(pool, c.caps, c.count);
        c.count = 0;
        if (t->has_cracks) fill_cracks(&c);
        FF_TRY(fill_holes(&c, &open_edges));
    }
    *caps = c.caps;
    *count = c.count;
    return FF_OK;
}
