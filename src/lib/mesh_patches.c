/* Meshes: faces are turned to agree with their neighbours.
 *
 * A patch is joined by joints of two sides, which leave no choice but its way as a whole, and most
 * of its area decides that. Where patches meet at junctions, they are then dropped or turned to
 * close as many of those as possible. */
#include <stdlib.h>

#include "mesh_build.h"

enum { MOST_SWEEPS = 8 };

typedef struct {
    int32_t begin, end; /* in the order of faces */
    int32_t largest;    /* face */
    double area;
    double free_length, junction_length; /* of its rim; in 2-D they count its ends */
    bool is_spare;                       /* it stays dropped */
} patch;

typedef struct {
    ff_topology *t;
    patch *patches;
    int32_t count, *order;
    int32_t *later; /* a stack of sides whose faces wait to join a patch */
    int32_t *own;   /* of each joint: zeros, except while one patch's sides are summed there */
} patchwork;

#define EACH_FACE(f, w, p) \
    for (const int32_t *f = (w)->order + (p)->begin; f < (w)->order + (p)->end; f++)

static bool is_junction(const ff_topology *t, int32_t side) {
    return t->joint[side] >= 0 && ff_group_size(&t->sides, t->joint[side]) > 2;
}

static double length_of(const ff_topology *t, int32_t side) {
    if (t->ndim == 2) return 1;
    return sqrt(ff_squared_gap(ff_corner_at(t, side), ff_corner_at(t, ff_next_corner(side))));
}

static bool is_kept(const patchwork *w, const patch *p) {
    return w->t->faces[p->largest].role == FF_ROLE_SOLID;
}

static void join(patchwork *w, patch *p, int32_t face, int way) {
    w->t->faces[face].way = (int8_t)way;
    w->t->shell[face] = 1;
    w->order[p->end++] = face;
}

/* Breadth first from a face. Neighbours that were given the other way wait until no others are
 * left, so that one false joint cannot split faces that agree. Until the shells are known, `shell`
 * is nonzero for a face in a patch. */
static void grow(patchwork *w, int32_t seed, int32_t begin) {
    ff_topology *t = w->t;
    patch *p = &w->patches[w->count++];
    *p = (patch){.begin = begin, .end = begin, .largest = seed};
    join(w, p, seed, 1);
    double vote = 0;
    int32_t waiting = 0;
    EACH_FACE(f, w, p) {
        const int way = t->faces[*f].way;
        vote += t->area[*f] * way * ((t->lean[*f] > 0) - (t->lean[*f] < 0));
        p->area += t->area[*f];
        if (t->area[*f] > t->area[p->largest]) p->largest = *f;
        for (int32_t side = 3 * *f; side < 3 * *f + t->ndim; side++) {
            const int32_t twin = ff_twin(t, side);
            if (twin < 0)
                *(is_junction(t, side) ? &p->junction_length : &p->free_length) +=
                    length_of(t, side);
            if (twin < 0 || t->shell[twin / 3]) continue;
            if (ff_direction(t, twin) != way * ff_direction(t, side))
                join(w, p, twin / 3, way);
            else
                w->later[waiting++] = twin;
        }
        while (f + 1 == w->order + p->end && waiting > 0) {
            const int32_t side = w->later[--waiting];
            if (!t->shell[side / 3]) join(w, p, side / 3, -t->faces[ff_twin(t, side) / 3].way);
        }
    }
    if (vote < 0) EACH_FACE(f, w, p) t->faces[*f].way *= -1;
}

/* Changes a patch, and returns how many more junctions are odd, or else how much more is open. */
static int64_t change(patchwork *w, const patch *p, bool toggles) {
    ff_topology *t = w->t;
    const int step = !toggles ? -2 : is_kept(w, p) ? -1 : 1;
    int64_t cost = 0;
    EACH_FACE(f, w, p) {
        for (int32_t side = 3 * *f; side < 3 * *f + t->ndim; side++) {
            if (!is_junction(t, side)) continue;
            const int32_t was = t->net[t->joint[side]], now = was + step * ff_direction(t, side);
            t->net[t->joint[side]] = now;
            cost += toggles ? (now % 2 != 0) - (was % 2 != 0) : abs(now) - abs(was);
        }
        if (toggles) t->faces[*f].role = step > 0 ? FF_ROLE_SOLID : FF_ROLE_NONE;
        if (!toggles) t->faces[*f].way *= -1;
    }
    return cost;
}

/* Drops or restores it if `toggles`, or else turns it, but only if that helps. */
static bool try_change(patchwork *w, const patch *p, bool toggles) {
    if (change(w, p, toggles) < 0) return true;
    change(w, p, toggles);
    return false;
}

typedef enum { ALL_FACES, KEPT_FACES, OWN_SHELL } counted;

/* How many faces lie in front of one if `way` is 1, or behind it if -1. */
static int count_beyond(const ff_topology *t, int32_t face, int way, counted which) {
    const ff_ray ray = ff_ray_off(t, face, 0, way, true);
    int count = 0;
    ff_walk walk;
    ff_walk_start(&walk);
    for (int32_t f; (f = ff_walk_on(&walk, t->tree, &ray)) >= 0;) {
        if (which != ALL_FACES && t->faces[f].role != FF_ROLE_SOLID) continue;
        if (which == OWN_SHELL && t->shell[f] != t->shell[face]) continue;
        count += ff_crossing(&ray, &t->faces[f]) != 0;
    }
    return count;
}

/* It looks from two faces, since one ray may leave by a hole. */
static bool is_hidden(const patchwork *w, const patch *p) {
    for (int i = 0; i < 2; i++) {
        const int32_t face = w->order[i ? p->end - 1 : p->begin];
        if (count_beyond(w->t, face, 1, ALL_FACES) && count_beyond(w->t, face, -1, ALL_FACES))
            return true;
    }
    return false;
}

static bool is_flap(const patch *p) {
    return p->free_length >= p->junction_length;
}

/* Flaps go first, and then the smaller patches, which are the likelier to be wrong. */
static int compare_patches(const void *left, const void *right) {
    const patch *a = left, *b = right;
    if (is_flap(a) != is_flap(b)) return is_flap(a) ? -1 : 1;
    if (a->area != b->area) return a->area < b->area ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

#define EACH_AT_JUNCTIONS(p, w)                                       \
    for (patch *p = (w)->patches; p < (w)->patches + (w)->count; p++) \
        if (p->junction_length > 0)

/* Lists the junctions of a patch that it does not close by itself, and returns how many. */
static int32_t list_open_junctions(patchwork *w, const patch *p, int32_t *joints) {
    const ff_topology *t = w->t;
    int32_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        EACH_FACE(f, w, p) {
            for (int32_t side = 3 * *f; side < 3 * *f + t->ndim; side++) {
                if (!is_junction(t, side)) continue;
                int32_t *own = &w->own[t->joint[side]];
                if (pass == 1 && *own != 0) joints[count++] = t->joint[side];
                *own = pass == 0 ? *own + ff_direction(t, side) : 0;
            }
        }
    }
    return count;
}

/* Solids that touch give their common wall twice, unless it is every face that is repeated. */
static ff_status drop_common_walls(patchwork *w) {
    FF_SCOPED(ff_arena_release) ff_arena arena = {.ctx = w->t->ctx};
    const ff_topology *t = w->t;
    int32_t *copies, *joints, fewest = INT32_MAX;
    FF_TAKE(&arena, copies, t->count);
    FF_TAKE(&arena, joints, t->joints);
    for (int32_t f = 0; f < t->count; f++)
        if (t->original[f] >= 0) copies[t->original[f]]++;
    for (int32_t f = 0; f < t->count; f++)
        if (copies[f] > 0 && copies[f] < fewest) fewest = copies[f];
    EACH_AT_JUNCTIONS(p, w) {
        bool is_repeated = true;
        EACH_FACE(f, w, p) is_repeated &= copies[*f] > fewest;
        if (is_repeated && list_open_junctions(w, p, joints) > 0 && is_hidden(w, p))
            change(w, p, true);
    }
    return FF_OK;
}

/* No turning closes a junction with an odd number of sides. A patch in plain view is never dropped
 * for that, unless it is a flap. */
static void even_out(patchwork *w) {
    for (int sweep = 0, changes = 1; sweep < MOST_SWEEPS && changes > 0; sweep++) {
        changes = 0;
        EACH_AT_JUNCTIONS(p, w) if (!is_kept(w, p)) changes += try_change(w, p, true);
        EACH_AT_JUNCTIONS(p, w) {
            if (!is_kept(w, p) || !try_change(w, p, true)) continue;
            if (is_flap(p) || is_hidden(w, p))
                changes++;
            else
                change(w, p, true);
        }
    }
}

/* A missing face also leaves odd junctions, and what is dropped for those is neither wall nor flap.
 * A wall is inside what is kept, and a flap is on a larger surface that is whole without it. */
static void restore_surfaces(patchwork *w) {
    const ff_topology *t = w->t;
    double lead = 0; /* of the area that is kept over that of the flaps that are not */
    for (const patch *p = w->patches; p < w->patches + w->count; p++)
        lead += is_kept(w, p) ? p->area : is_flap(p) ? -p->area : 0;
    bool is_whole = lead > 0;
    ff_sum_joints(w->t);
    for (int32_t j = 0; j < t->joints; j++) is_whole &= t->net[j] % 2 == 0;
    EACH_AT_JUNCTIONS(p, w) {
        p->is_spare =
            !is_kept(w, p) && (is_flap(p) ? is_whole
                                          : count_beyond(t, p->largest, 1, KEPT_FACES) % 2 ||
                                                count_beyond(t, p->largest, -1, KEPT_FACES) % 2);
    }
    EACH_AT_JUNCTIONS(p, w) if (!is_kept(w, p) && !p->is_spare) change(w, p, true);
}

static void turn_to_close(patchwork *w) {
    for (int sweep = 0, changes = 1; sweep < MOST_SWEEPS && changes > 0; sweep++) {
        changes = 0;
        EACH_AT_JUNCTIONS(p, w)
        if (is_kept(w, p) && !is_flap(p)) changes += try_change(w, p, false);
    }
}

/* A shell is the patches that need one another to close their junctions. */
static ff_status find_shells(patchwork *w) {
    FF_SCOPED(ff_arena_release) ff_arena arena = {.ctx = w->t->ctx};
    ff_topology *t = w->t;
    int32_t *parent, *joints = NULL, *holder = NULL;
    FF_TRY(ff_make_sets(&arena, &parent, w->count));
    if (w->own) {
        FF_TAKE(&arena, joints, t->joints);
        FF_TAKE(&arena, holder, t->joints);
        EACH_AT_JUNCTIONS(p, w) {
            const int32_t number = (int32_t)(p - w->patches);
            for (int32_t i = is_kept(w, p) ? list_open_junctions(w, p, joints) : 0; i-- > 0;) {
                if (holder[joints[i]]) ff_unite(parent, holder[joints[i]] - 1, number);
                holder[joints[i]] = number + 1;
            }
        }
    }
    t->shells = ff_label_sets(parent, w->count);
    for (int32_t f = 0; f < t->count; f++) t->shell[f] = -1;
    for (int32_t i = 0; i < w->count; i++) EACH_FACE(f, w, &w->patches[i]) t->shell[*f] = parent[i];
    return FF_OK;
}

/* A shell with no hole, whose patches disagree, has its inside where the crossings are odd. */
static ff_status turn_by_parity(patchwork *w) {
    FF_SCOPED(ff_arena_release) ff_arena arena = {.ctx = w->t->ctx};
    const ff_topology *t = w->t;
    enum { DISAGREES = 1, HAS_HOLE = 2 };
    uint8_t *state;
    FF_TAKE(&arena, state, t->shells);
    for (int32_t side = 0; side < 3 * t->count; side++)
        if (t->joint[side] >= 0 && t->net[t->joint[side]] != 0)
            state[t->shell[side / 3]] |= t->net[t->joint[side]] % 2 ? HAS_HOLE : DISAGREES;
    EACH_AT_JUNCTIONS(p, w) {
        if (is_kept(w, p) && state[t->shell[p->largest]] == DISAGREES &&
            count_beyond(t, p->largest, 1, OWN_SHELL) % 2 >
                count_beyond(t, p->largest, -1, OWN_SHELL) % 2)
            change(w, p, false);
    }
    return FF_OK;
}

ff_status ff_orient_patches(ff_topology *t) {
    FF_SCOPED(ff_arena_release) ff_arena arena = {.ctx = t->ctx};
    patchwork w = {.t = t};
    FF_TAKE(&arena, w.patches, t->count);
    FF_TAKE(&arena, w.order, t->count);
    FF_TAKE(&arena, w.later, t->joints);
    bool has_junctions = false;
    for (int32_t f = 0, begin = 0; f < t->count; f++) {
        if (t->original[f] != f || t->shell[f]) continue;
        grow(&w, f, begin);
        begin = w.patches[w.count - 1].end;
        has_junctions |= w.patches[w.count - 1].junction_length > 0;
    }
    if (!has_junctions) return find_shells(&w);
    FF_TAKE(&arena, w.own, t->joints);
    qsort(w.patches, (size_t)w.count, sizeof *w.patches, compare_patches);
    ff_sum_joints(t);
    FF_TRY(drop_common_walls(&w));
    even_out(&w);
    restore_surfaces(&w);
    FF_TRY(find_shells(&w));
    ff_sum_joints(t);
    FF_TRY(turn_by_parity(&w));
    turn_to_close(&w);
    return FF_OK;
}
