/* Meshes: faces are turned to agree with their neighbours. That leaves no choice but the way of
 * each patch as a whole, which most of its area decides. */
#include "patches.h"

static double length_of(const ff_topology *t, int32_t side) {
    if (t->ndim == 2) return 1;
    return sqrt(ff_squared_gap(ff_corner_at(t, side), ff_corner_at(t, ff_next_corner(side))));
}

static void join(ff_patchwork *w, ff_patch *p, int32_t face, int way) {
    w->t->faces[face].way = (int8_t)way;
    w->t->shell[face] = w->count - 1;
    w->order[p->end++] = face;
}

/* Breadth first from a face. Neighbours that were given the other way wait until no others are
 * left, so that one false joint cannot split faces that agree. Each patch starts as a shell of its
 * own. */
static void grow(ff_patchwork *w, int32_t seed, int32_t begin) {
    ff_topology *t = w->t;
    ff_patch *p = &w->patches[w->count++];
    *p = (ff_patch){.begin = begin, .end = begin, .largest = seed};
    join(w, p, seed, 1);
    double vote = 0;
    int32_t waiting = 0;
    FF_EACH_FACE(f, w, p) {
        const int way = t->faces[*f].way > 0 ? 1 : -1;
        vote += t->area[*f] * way * ((t->lean[*f] > 0) - (t->lean[*f] < 0));
        p->area += t->area[*f];
        if (t->area[*f] > t->area[p->largest]) p->largest = *f;
        for (int32_t side = 3 * *f; side < 3 * *f + t->ndim; side++) {
            const int32_t twin = ff_twin(t, side);
            if (twin < 0)
                *(ff_is_junction(t, side) ? &p->junction_length : &p->free_length) +=
                    length_of(t, side);
            if (twin < 0 || t->shell[twin / 3] >= 0) continue;
            if (ff_direction(t, twin) != way * ff_direction(t, side))
                join(w, p, twin / 3, way);
            else
                w->later[waiting++] = twin;
        }
        while (f + 1 == w->order + p->end && waiting > 0) {
            const int32_t side = w->later[--waiting];
            if (t->shell[side / 3] < 0) join(w, p, side / 3, -t->faces[ff_twin(t, side) / 3].way);
        }
    }
    if (vote < 0) FF_EACH_FACE(f, w, p) t->faces[*f].way *= -1;
}

ff_status ff_orient_patches(ff_topology *t) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    ff_patchwork w = {.t = t};
    FF_TAKE(&pool, w.patches, t->count);
    FF_TAKE(&pool, w.order, t->count);
    FF_TAKE(&pool, w.later, t->joints);
    for (int32_t f = 0; f < t->count; f++) t->shell[f] = -1;
    bool has_junctions = false;
    for (int32_t f = 0, begin = 0; f < t->count; f++) {
        if (t->original[f] != f || t->shell[f] >= 0) continue;
        grow(&w, f, begin);
        begin = w.patches[w.count - 1].end;
        has_junctions |= w.patches[w.count - 1].junction_length > 0;
    }
    t->shells = w.count;
    return has_junctions ? ff_close_junctions(&w) : FF_OK;
}
