/* Vertices are welded by position, not by index, so a triangle soup gets the same signs as an
 * indexed mesh. */
#include "topology.h"

/* Adding 0 turns -0 into 0. */
static ff_key key_of(ff_xyz at) {
    const double unsigned_zeros[3] = {at.x + 0.0, at.y + 0.0, at.z + 0.0};
    ff_key key;
    memcpy(&key, unsigned_zeros, sizeof key);
    return key;
}

static ff_status find_duplicates(ff_topology *t, ff_key *keys) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    for (int32_t f = 0; f < t->face_count; f++) {
        const int32_t *p = &t->vertex[3 * f], last = p[t->ndim == 3 ? 2 : 1];
        const int64_t low = ff_min(p[0], ff_min(p[1], last)),
                      high = ff_max(p[0], ff_max(p[1], last));
        keys[f] = (ff_key){{(uint64_t)low, (uint64_t)high,
                            t->ndim == 3 ? (uint64_t)p[0] + (uint64_t)p[1] + (uint64_t)last : 0}};
    }
    int32_t labels, seen = 0, *first;
    FF_TRY(ff_label_keys(t->ctx, t->original, &labels, keys, t->face_count));
    FF_POOL_ARRAY(&pool, first, labels);
    for (int32_t f = 0; f < t->face_count; f++) {
        const int32_t *p = &t->vertex[3 * f];
        if (t->original[f] == seen) first[seen++] = f;
        const bool is_collapsed = p[0] == p[1] || p[0] == p[2] || (t->ndim == 3 && p[1] == p[2]);
        t->original[f] = is_collapsed ? -1 : first[t->original[f]];
    }
    return FF_OK;
}

static ff_status find_edges(ff_topology *t, ff_pool *pool, ff_key *keys) {
    FF_TRY(find_duplicates(t, keys));
    for (int32_t half_edge = 0; half_edge < 3 * t->face_count; half_edge++) {
        const int32_t a = t->vertex[half_edge],
                      b = t->ndim == 3 ? t->vertex[ff_next_corner(half_edge)] : a;
        keys[half_edge] = (ff_key){{(uint64_t)ff_min(a, b), (uint64_t)ff_max(a, b), 0}};
    }
    FF_TRY(ff_label_keys(t->ctx, t->edge, &t->edge_count, keys, 3 * t->face_count));
    for (int32_t half_edge = 0; half_edge < 3 * t->face_count; half_edge++)
        if (t->original[half_edge / 3] != half_edge / 3 || half_edge % 3 >= t->ndim)
            t->edge[half_edge] = -1;
    return ff_group(pool, &t->half_edges, t->edge, t->edge_count, 3 * t->face_count);
}

/* Finds the vertices that may lie on a crack: those on a boundary edge whose edges are all at least
 * 4 cells long. Sets `corner` to one corner of each, and to -1 for other vertices. Returns the cell
 * size, 1% of the boundary edges' geometric mean length, or 0 if there is no boundary. */
static double find_crack_vertices(const ff_topology *t, int32_t *corner) {
    double logarithms = 0, count = 0;
    for (int32_t p = 0; p < t->vertex_count; p++) corner[p] = -1;
    for (int32_t half_edge = 0; half_edge < 3 * t->face_count; half_edge++) {
        if (t->edge[half_edge] < 0 || ff_group_size(&t->half_edges, t->edge[half_edge]) > 1)
            continue;
        const int32_t next =
            t->ndim == 3 ? ff_next_corner(half_edge) : half_edge + 1 - 2 * (half_edge % 3);
        corner[t->vertex[half_edge]] = half_edge;
        if (t->ndim == 3) corner[t->vertex[next]] = next;
        logarithms += log(ff_squared_gap(ff_corner_at(t, half_edge), ff_corner_at(t, next))) / 2;
        count++;
    }
    const double cell = count > 0 ? exp(logarithms / count) / 100 : 0;
    for (int32_t c = 0; c < 3 * t->face_count && cell > 0; c++) {
        const int32_t a = t->vertex[c], b = t->vertex[ff_next_corner(c)];
        if (a != b && ff_squared_gap(ff_corner_at(t, c), ff_corner_at(t, ff_next_corner(c))) <
                          16 * cell * cell)
            corner[a] = corner[b] = -1;
    }
    return cell;
}

/* Welds those vertices by spatial hashing on four shifted grids, which catches every pair within a
 * quarter of a cell. No position changes: caps fill the cracks later. */
static ff_status weld_cracks(ff_topology *t, ff_key *keys) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    int32_t *corner, *parent, *label, *first, count = 0, labels;
    FF_POOL_ARRAY(&pool, corner, t->vertex_count);
    const double cell = find_crack_vertices(t, corner);
    if (cell == 0) return FF_OK;
    for (int32_t p = 0; p < t->vertex_count; p++)
        if (corner[p] >= 0) corner[count++] = corner[p];
    FF_TRY(ff_union_find_make(&pool, &parent, t->vertex_count));
    FF_POOL_ARRAY(&pool, label, count);
    FF_POOL_ARRAY(&pool, first, count);
    for (int grid = 0; grid < 4; grid++) {
        const double shift = (grid + 0.5) / 4;
        for (int32_t i = 0; i < count; i++) {
            const ff_xyz at =
                ff_xyz_add((ff_xyz){shift, shift, shift}, 1 / cell, ff_corner_at(t, corner[i]));
            keys[i] = key_of((ff_xyz){floor(at.x), floor(at.y), floor(at.z)});
        }
        FF_TRY(ff_label_keys(t->ctx, label, &labels, keys, count));
        for (int32_t i = 0, seen = 0; i < count; i++) {
            if (label[i] == seen) first[seen++] = t->vertex[corner[i]];
            ff_union_find_merge(parent, first[label[i]], t->vertex[corner[i]]);
        }
        t->has_cracks |= labels < count;
    }
    t->vertex_count = ff_union_find_label(parent, t->vertex_count);
    for (int32_t c = 0; c < 3 * t->face_count; c++) t->vertex[c] = parent[t->vertex[c]];
    return FF_OK;
}

ff_status ff_find_topology(ff_topology *t, ff_pool *pool, const ff_mesh_data *data) {
    *t = (ff_topology){.ctx = pool->ctx,
                       .bvh = &data->bvh,
                       .faces = (ff_face *)ff_bvh_faces(&data->bvh),
                       .ndim = data->ndim,
                       .face_count = (int32_t)data->bvh.faces};
    FF_POOL_ARRAY(pool, t->vertex, 3 * t->face_count);
    FF_POOL_ARRAY(pool, t->edge, 3 * t->face_count);
    FF_POOL_ARRAY(pool, t->original, t->face_count);
    FF_POOL_ARRAY(pool, t->area, t->face_count);
    FF_POOL_ARRAY(pool, t->orientation_votes, t->face_count);
    FF_POOL_ARRAY(pool, t->shell, t->face_count);
    /* The keys use the memory of the pseudonormals, which are computed later. */
    _Static_assert(3 * sizeof(ff_key) <= sizeof(ff_pseudonormals), "three keys a face must fit");
    ff_key *keys = (ff_key *)ff_bvh_pseudonormals(t->bvh);
    for (int32_t c = 0; c < 3 * t->face_count; c++) keys[c] = key_of(ff_corner_at(t, c));
    FF_TRY(ff_label_keys(t->ctx, t->vertex, &t->vertex_count, keys, 3 * t->face_count));
    FF_TRY(find_edges(t, pool, keys));
    FF_TRY(weld_cracks(t, keys));
    if (t->has_cracks) FF_TRY(find_edges(t, pool, keys));
    FF_POOL_ARRAY(pool, t->imbalance, t->edge_count);
    for (int32_t f = 0; f < t->face_count; f++) {
        t->area[f] = ff_xyz_length(ff_face_vector_area(&t->faces[f], t->ndim));
        if (t->original[f] != f) t->faces[f].role = FF_ROLE_IGNORED;
        if (t->original[f] >= 0)
            t->orientation_votes[t->original[f]] += ff_duplicate_orientation(t, f);
    }
    return FF_OK;
}

int ff_duplicate_orientation(const ff_topology *t, int32_t face) {
    const int32_t *own = &t->vertex[3 * face], *first = &t->vertex[3 * t->original[face]];
    if (t->ndim == 2) return own[0] == first[0] ? 1 : -1;
    return own[0] == first[0]                         ? (own[1] == first[1] ? 1 : -1)
           : own[1] == first[1] || own[2] == first[2] ? -1
                                                      : 1;
}

bool ff_update_imbalance(ff_topology *t) {
    memset(t->imbalance, 0, (size_t)t->edge_count * sizeof *t->imbalance);
    for (int32_t f = 0; f < t->face_count; f++) {
        if (t->faces[f].role != FF_ROLE_SOLID) continue;
        FF_UNROLL
        for (int k = 0; k < t->ndim; k++)
            t->imbalance[t->edge[3 * f + k]] += ff_half_edge_direction(t, 3 * f + k);
    }
    bool is_closed = true;
    for (int32_t j = 0; j < t->edge_count; j++) is_closed &= t->imbalance[j] == 0;
    return is_closed;
}
