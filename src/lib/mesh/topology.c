/* Corners are joined by their positions, not their indices, so that a file which repeats its
 * vertices gets the same signs. */
#include "topology.h"

enum { VISITS_A_LEVEL = 32, SPARE_VISITS = 1 << 21 };

static ff_key key_of(ff_xyz at) {
    const double unsigned_zeros[3] = {at.x + 0.0, at.y + 0.0, at.z + 0.0};
    ff_key key;
    memcpy(&key, unsigned_zeros, sizeof key);
    return key;
}

static ff_status find_originals(ff_topology *t, ff_key *keys) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    for (int32_t f = 0; f < t->count; f++) {
        const int32_t *p = &t->point[3 * f], last = p[t->ndim == 3 ? 2 : 1];
        const int64_t low = ff_min(p[0], ff_min(p[1], last)),
                      high = ff_max(p[0], ff_max(p[1], last));
        keys[f] = (ff_key){{(uint64_t)low, (uint64_t)high,
                            t->ndim == 3 ? (uint64_t)p[0] + (uint64_t)p[1] + (uint64_t)last : 0}};
    }
    int32_t labels, seen = 0, *first;
    FF_TRY(ff_label_keys(t->ctx, t->original, &labels, keys, t->count));
    FF_TAKE(&pool, first, labels);
    for (int32_t f = 0; f < t->count; f++) {
        const int32_t *p = &t->point[3 * f];
        if (t->original[f] == seen) first[seen++] = f;
        const bool is_collapsed = p[0] == p[1] || p[0] == p[2] || (t->ndim == 3 && p[1] == p[2]);
        t->original[f] = is_collapsed ? -1 : first[t->original[f]];
    }
    return FF_OK;
}

static ff_status find_joints(ff_topology *t, ff_pool *pool, ff_key *keys) {
    FF_TRY(find_originals(t, keys));
    for (int32_t side = 0; side < 3 * t->count; side++) {
        const int32_t a = t->point[side], b = t->ndim == 3 ? t->point[ff_next_corner(side)] : a;
        keys[side] = (ff_key){{(uint64_t)ff_min(a, b), (uint64_t)ff_max(a, b), 0}};
    }
    FF_TRY(ff_label_keys(t->ctx, t->joint, &t->joints, keys, 3 * t->count));
    for (int32_t side = 0; side < 3 * t->count; side++)
        if (t->original[side / 3] != side / 3 || side % 3 >= t->ndim) t->joint[side] = -1;
    return ff_group(pool, &t->sides, t->joint, t->joints, 3 * t->count);
}

/* Sets `corner` to one corner of each point that is on a free joint, and whose edges are all long
 * beside the cell, and to -1 for other points. Returns the cell, or 0 if no joint is free. */
static double find_loose_points(const ff_topology *t, int32_t *corner) {
    double logarithms = 0, count = 0;
    for (int32_t p = 0; p < t->points; p++) corner[p] = -1;
    for (int32_t side = 0; side < 3 * t->count; side++) {
        if (t->joint[side] < 0 || ff_group_size(&t->sides, t->joint[side]) > 1) continue;
        const int32_t next = t->ndim == 3 ? ff_next_corner(side) : side + 1 - 2 * (side % 3);
        corner[t->point[side]] = side;
        if (t->ndim == 3) corner[t->point[next]] = next;
        logarithms += log(ff_squared_gap(ff_corner_at(t, side), ff_corner_at(t, next))) / 2;
        count++;
    }
    const double cell = count > 0 ? exp(logarithms / count) / 100 : 0;
    for (int32_t c = 0; c < 3 * t->count && cell > 0; c++) {
        const int32_t a = t->point[c], b = t->point[ff_next_corner(c)];
        if (a != b && ff_squared_gap(ff_corner_at(t, c), ff_corner_at(t, ff_next_corner(c))) <
                          16 * cell * cell)
            corner[a] = corner[b] = -1;
    }
    return cell;
}

/* Joins loose points that share a cell in any of four shifted grids, as all within a quarter of a
 * cell do. Nothing moves: caps will fill the cracks. */
static ff_status close_cracks(ff_topology *t, ff_key *keys) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    int32_t *corner, *parent, *label, *first, count = 0, labels;
    FF_TAKE(&pool, corner, t->points);
    const double cell = find_loose_points(t, corner);
    if (cell == 0) return FF_OK;
    for (int32_t p = 0; p < t->points; p++)
        if (corner[p] >= 0) corner[count++] = corner[p];
    FF_TRY(ff_make_sets(&pool, &parent, t->points));
    FF_TAKE(&pool, label, count);
    FF_TAKE(&pool, first, count);
    for (int grid = 0; grid < 4; grid++) {
        const double shift = (grid + 0.5) / 4;
        for (int32_t i = 0; i < count; i++) {
            const ff_xyz at =
                ff_xyz_add((ff_xyz){shift, shift, shift}, 1 / cell, ff_corner_at(t, corner[i]));
            keys[i] = key_of((ff_xyz){floor(at.x), floor(at.y), floor(at.z)});
        }
        FF_TRY(ff_label_keys(t->ctx, label, &labels, keys, count));
        for (int32_t i = 0, seen = 0; i < count; i++) {
            if (label[i] == seen) first[seen++] = t->point[corner[i]];
            ff_unite(parent, first[label[i]], t->point[corner[i]]);
        }
        t->has_cracks |= labels < count;
    }
    t->points = ff_label_sets(parent, t->points);
    for (int32_t c = 0; c < 3 * t->count; c++) t->point[c] = parent[t->point[c]];
    return FF_OK;
}

ff_status ff_find_topology(ff_topology *t, ff_pool *pool, const ff_surface *surface) {
    *t = (ff_topology){.ctx = pool->ctx,
                       .tree = &surface->tree,
                       .faces = (ff_face *)ff_tree_faces(&surface->tree),
                       .ndim = surface->ndim,
                       .count = (int32_t)surface->tree.faces};
    FF_TAKE(pool, t->point, 3 * t->count);
    FF_TAKE(pool, t->joint, 3 * t->count);
    FF_TAKE(pool, t->original, t->count);
    FF_TAKE(pool, t->area, t->count);
    FF_TAKE(pool, t->lean, t->count);
    FF_TAKE(pool, t->shell, t->count);
    /* The keys borrow the place of the pseudonormals, which come later. */
    _Static_assert(3 * sizeof(ff_key) <= sizeof(ff_pseudonormals), "three keys a face must fit");
    ff_key *keys = (ff_key *)ff_tree_pseudonormals(t->tree);
    for (int32_t c = 0; c < 3 * t->count; c++) keys[c] = key_of(ff_corner_at(t, c));
    FF_TRY(ff_label_keys(t->ctx, t->point, &t->points, keys, 3 * t->count));
    FF_TRY(find_joints(t, pool, keys));
    FF_TRY(close_cracks(t, keys));
    if (t->has_cracks) FF_TRY(find_joints(t, pool, keys));
    FF_TAKE(pool, t->net, t->joints);
    for (int32_t f = 0; f < t->count; f++) {
        t->area[f] = ff_xyz_length(ff_face_area(&t->faces[f], t->ndim));
        if (t->original[f] != f) t->faces[f].role = FF_ROLE_NONE;
        if (t->original[f] >= 0) t->lean[t->original[f]] += ff_order_of_copy(t, f);
    }
    return FF_OK;
}

int ff_order_of_copy(const ff_topology *t, int32_t face) {
    const int32_t *own = &t->point[3 * face], *first = &t->point[3 * t->original[face]];
    if (t->ndim == 2) return own[0] == first[0] ? 1 : -1;
    return own[0] == first[0]                         ? (own[1] == first[1] ? 1 : -1)
           : own[1] == first[1] || own[2] == first[2] ? -1
                                                      : 1;
}

bool ff_sum_joints(ff_topology *t) {
    memset(t->net, 0, (size_t)t->joints * sizeof *t->net);
    for (int32_t f = 0; f < t->count; f++) {
        if (t->faces[f].role != FF_ROLE_SOLID) continue;
        FF_UNROLL
        for (int k = 0; k < t->ndim; k++) t->net[t->joint[3 * f + k]] += ff_direction(t, 3 * f + k);
    }
    bool is_closed = true;
    for (int32_t j = 0; j < t->joints; j++) is_closed &= t->net[j] == 0;
    return is_closed;
}

/* The steps are powers of the plastic number, and the points keep off the face's sides. */
ff_xyz ff_point_on(const ff_topology *t, int32_t face, int i) {
    const ff_xyz *c = t->faces[face].corner;
    double u = fmod(0.31 + 0.7548776662 * i, 1),
           v = t->ndim == 3 ? fmod(0.37 + 0.5698402910 * i, 1) : 0;
    if (u + v > 1) u = 1 - u, v = 1 - v;
    return ff_xyz_add(ff_xyz_add(c[0], 0.01 + 0.97 * u, ff_xyz_minus(c[1], c[0])), 0.01 + 0.97 * v,
                      ff_xyz_minus(c[2], c[0]));
}

ff_ray ff_ray_off(const ff_topology *t, int32_t face, int i, int way, bool is_lifted) {
    const ff_face *f = &t->faces[face];
    const double n[3] = {f->normal.x, f->normal.y, f->normal.z};
    const int wider = fabs(n[1]) > fabs(n[0]), axis = fabs(n[2]) > fabs(n[wider]) ? 2 : wider;
    const double ahead = copysign(1, n[axis]) * way * f->way,
                 lift = is_lifted ? 1e-4 * (t->ndim == 3 ? sqrt(t->area[face]) : t->area[face]) : 0;
    return ff_ray_make(ff_xyz_add(ff_point_on(t, face, i), lift, ff_along_axis(axis, ahead)), axis,
                       ahead, t->ndim);
}

void ff_renew_budget(ff_topology *t) {
    t->budget = (int64_t)VISITS_A_LEVEL * t->count * ilogb(t->count + 1.0) + SPARE_VISITS;
}

int32_t ff_walk_on_budget(ff_walk *walk, ff_topology *t, const ff_ray *ray) {
    const ff_node *nodes = t->tree->memory;
    while (walk->count > 0 && --t->budget >= 0) {
        const int32_t next = walk->child[--walk->count];
        if (next < 0) return ~next;
        double overlap[FF_BRANCHES];
        ff_box_overlaps(&nodes[next], ray, overlap);
        for (int b = 0; b < FF_BRANCHES && nodes[next].child[b] != 0; b++)
            if (overlap[b] >= 0) walk->child[walk->count++] = nodes[next].child[b];
    }
    return -1;
}
