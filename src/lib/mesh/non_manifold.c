/* Meshes: patches are dropped or turned to close as many junctions as possible. */
#include <stdlib.h>

#include "patches.h"

enum { MOST_SWEEPS = 8 };

static bool is_kept(const ff_patchwork *w, const ff_patch *p) {
    return w->t->faces[p->largest].role == FF_ROLE_SOLID;
}

/* Changes a patch, and returns how many more junctions are odd, or else how much more is open. */
static int64_t change(ff_patchwork *w, const ff_patch *p, bool toggles) {
    ff_topology *t = w->t;
    const int step = !toggles ? -2 : is_kept(w, p) ? -1 : 1;
    int64_t cost = 0;
    FF_EACH_FACE(f, w, p) {
        for (int32_t side = 3 * *f; side < 3 * *f + t->ndim; side++) {
            if (!ff_is_junction(t, side)) continue;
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
static bool try_change(ff_patchwork *w, const ff_patch *p, bool toggles) {
    if (change(w, p, toggles) < 0) return true;
    change(w, p, toggles);
    return false;
}

typedef enum { ANY_FACE, KEPT_FACES, OWN_SHELL } counted;

/* How many faces lie in front of one if `way` is 1, or behind it if -1. ANY_FACE stops at the
 * first. The count falls short once the budget is spent. */
static int count_beyond(ff_topology *t, int32_t face, int way, counted which) {
    const ff_ray ray = ff_ray_off(t, face, 0, way, true);
    int count = 0;
    ff_walk walk;
    ff_walk_start(&walk);
    for (int32_t f; (f = ff_walk_on_budget(&walk, t, &ray)) >= 0;) {
        if (which != ANY_FACE && t->faces[f].role != FF_ROLE_SOLID) continue;
        if (which == OWN_SHELL && t->shell[f] != t->shell[face]) continue;
        count += ff_crossing(&ray, &t->faces[f]) != 0;
        if (which == ANY_FACE && count > 0) break;
    }
    return count;
}

/* It looks from two faces, since one ray may leave by a hole. */
static bool is_hidden(const ff_patchwork *w, const ff_patch *p) {
    for (int i = 0; i < 2; i++) {
        const int32_t face = w->order[i ? p->end - 1 : p->begin];
        if (count_beyond(w->t, face, 1, ANY_FACE) && count_beyond(w->t, face, -1, ANY_FACE))
            return true;
    }
    return false;
}

static bool is_flap(const ff_patch *p) {
    return p->free_length >= p->junction_length;
}

/* Flaps go first, and then the smaller patches, which are the likelier to be wrong. */
static int compare_patches(const void *left, const void *right) {
    const ff_patch *a = left, *b = right;
    if (is_flap(a) != is_flap(b)) return is_flap(a) ? -1 : 1;
    if (a->area != b->area) return a->area < b->area ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

#define EACH_AT_JUNCTIONS(p, w)                                          \
    for (ff_patch *p = (w)->patches; p < (w)->patches + (w)->count; p++) \
        if (p->junction_length > 0)

/* Lists the junctions of a patch that it does not close by itself, and returns how many. */
static int32_t list_open_junctions(ff_patchwork *w, const ff_patch *p, int32_t *joints) {
    const ff_topology *t = w->t;
    int32_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        FF_EACH_FACE(f, w, p) {
            for (int32_t side = 3 * *f; side < 3 * *f + t->ndim; side++) {
                if (!ff_is_junction(t, side)) continue;
                int32_t *own = &w->own[t->joint[side]];
                if (pass == 1 && *own != 0) joints[count++] = t->joint[side];
                *own = pass == 0 ? *own + ff_direction(t, side) : 0;
            }
        }
    }
    return count;
}

/* Solids that touch give their common wall twice, unless it is every face that is repeated. */
static ff_status drop_common_walls(ff_patchwork *w) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = w->t->ctx};
    const ff_topology *t = w->t;
    int32_t *copies, *joints, fewest = INT32_MAX;
    FF_TAKE(&pool, copies, t->count);
    FF_TAKE(&pool, joints, t->joints);
    for (int32_t f = 0; f < t->count; f++)
        if (t->original[f] >= 0) copies[t->original[f]]++;
    for (int32_t f = 0; f < t->count; f++)
        if (copies[f] > 0 && copies[f] < fewest) fewest = copies[f];
    EACH_AT_JUNCTIONS(p, w) {
        bool is_repeated = true;
        FF_EACH_FACE(f, w, p) is_repeated &= copies[*f] > fewest;
        if (is_repeated && list_open_junctions(w, p, joints) > 0 && is_hidden(w, p))
            change(w, p, true);
    }
    return FF_OK;
}

/* No turning closes a junction with an odd number of sides. A patch in plain view is never dropped
 * for that, unless it is a flap. */
static void even_out(ff_patchwork *w) {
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

/* Of a patch that was dropped for being hidden. It stays a wall if the budget is spent. */
static bool is_wall(ff_topology *t, const ff_patch *p) {
    return count_beyond(t, p->largest, 1, KEPT_FACES) % 2 ||
           count_beyond(t, p->largest, -1, KEPT_FACES) % 2 || t->budget < 0;
}

/* A missing face also leaves odd junctions, and what is dropped for those is neither wall nor flap.
 * A wall is inside what is kept, and a flap is on a larger surface that is whole without it. */
static void restore_surfaces(ff_patchwork *w) {
    ff_topology *t = w->t;
    ff_renew_budget(t);
    double lead = 0; /* of the area that is kept over that of the flaps that are not */
    for (const ff_patch *p = w->patches; p < w->patches + w->count; p++)
        lead += is_kept(w, p) ? p->area : is_flap(p) ? -p->area : 0;
    bool is_whole = lead > 0;
    ff_sum_joints(w->t);
    for (int32_t j = 0; j < t->joints; j++) is_whole &= t->net[j] % 2 == 0;
    EACH_AT_JUNCTIONS(p, w)
    p->is_spare = !is_kept(w, p) && (is_flap(p) ? is_whole : is_wall(t, p));
    EACH_AT_JUNCTIONS(p, w) if (!is_kept(w, p) && !p->is_spare) change(w, p, true);
}

static void turn_to_close(ff_patchwork *w) {
    for (int sweep = 0, changes = 1; sweep < MOST_SWEEPS && changes > 0; sweep++) {
        changes = 0;
        EACH_AT_JUNCTIONS(p, w)
        if (is_kept(w, p) && !is_flap(p)) changes += try_change(w, p, false);
    }
}

/* A shell with no hole, whose patches disagree, has its inside where the crossings are odd. */
static ff_status turn_by_parity(ff_patchwork *w) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = w->t->ctx};
    ff_topology *t = w->t;
    ff_renew_budget(t);
    enum { DISAGREES = 1, HAS_HOLE = 2 };
    uint8_t *state;
    FF_TAKE(&pool, state, t->shells);
    for (int32_t side = 0; side < 3 * t->count; side++)
        if (t->joint[side] >= 0 && t->net[t->joint[side]] != 0)
            state[t->shell[side / 3]] |= t->net[t->joint[side]] % 2 ? HAS_HOLE : DISAGREES;
    EACH_AT_JUNCTIONS(p, w) {
        if (is_kept(w, p) && state[t->shell[p->largest]] == DISAGREES &&
            count_beyond(t, p->largest, 1, OWN_SHELL) % 2 >
                count_beyond(t, p->largest, -1, OWN_SHELL) % 2 &&
            t->budget >= 0)
            change(w, p, false);
    }
    return FF_OK;
}

/* A shell is the patches that need one another to close their junctions. */
static ff_status find_shells(ff_patchwork *w) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = w->t->ctx};
    ff_topology *t = w->t;
    int32_t *parent, *joints, *holder;
    FF_TRY(ff_make_sets(&pool, &parent, w->count));
    FF_TAKE(&pool, joints, t->joints);
    FF_TAKE(&pool, holder, t->joints);
    EACH_AT_JUNCTIONS(p, w) {
        const int32_t number = (int32_t)(p - w->patches);
        for (int32_t i = is_kept(w, p) ? list_open_junctions(w, p, joints) : 0; i-- > 0;) {
            if (holder[joints[i]]) ff_unite(parent, holder[joints[i]] - 1, number);
            holder[joints[i]] = number + 1;
        }
    }
    t->shells = ff_label_sets(parent, w->count);
    for (int32_t i = 0; i < w->count; i++)
        FF_EACH_FACE(f, w, &w->patches[i]) t->shell[*f] = parent[i];
    return FF_OK;
}

ff_status ff_close_junctions(ff_patchwork *w) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = w->t->ctx};
    FF_TAKE(&pool, w->own, w->t->joints);
    qsort(w->patches, (size_t)w->count, sizeof *w->patches, compare_patches);
    ff_sum_joints(w->t);
    ff_renew_budget(w->t);
    FF_TRY(drop_common_walls(w));
    even_out(w);
    restore_surfaces(w);
    FF_TRY(find_shells(w));
    ff_sum_joints(w->t);
    FF_TRY(turn_by_parity(w));
    turn_to_close(w);
    return FF_OK;
}
