/* Meshes: which shells enclose something, and which way each of those faces.
 *
 * How well faces enclose is the mean of their winding number on themselves. It is 1/2 for a closed
 * shell, 0.4 for a box with no lid, 1/4 for half of a circle, and 0 for a flat sheet. */
#include <stdlib.h>

#include "build.h"
#include "kernels/mesh/winding.h"

enum { WINDING_SAMPLES = 32, NESTING_SAMPLES = 24, HOST_SAMPLES = 4 };

/* Any bend has a winding number beyond a half in its hollow, so these set how deep it must be. The
 * second is for curves, and for sheets beside a whole solid. */
#define BOWL_ENCLOSURE 0.22
#define CLEAR_ENCLOSURE 0.27

/* Below this, a shell may be a pocket that a cut has parted from a larger one. */
#define WHOLE_ENCLOSURE 0.47

/* A shell is nested in another if this fraction of it is inside. */
#define NESTED_FRACTION 0.7

/* Behind a flat cut, the winding number is still a half. On a lid it is below 0.28. */
#define POCKET_WINDING 0.33

/* Beyond this many radii, a shell counts as a dipole. */
#define FAR_RADII 4

typedef struct {
    int32_t label;
    const int32_t *face, *end; /* the kept ones */
    double area, volume;
    double claim;          /* from 1 if it was all given facing out, to -1 if in */
    ff_xyz centre, dipole; /* these and the radius are set only in an open mesh of several shells */
    double radius;
    bool encloses, is_whole, is_doubtful;
    bool is_mixed; /* an outermost shell up to this one was given the other way from the largest */
    int way;       /* -1 for a cavity, or a fragment that was turned */
    int32_t root;  /* the outermost shell that holds it, or itself */
    int crossings;
} shell;

static void turn(const ff_topology *t, shell *s) {
    for (const int32_t *f = s->face; f < s->end; f++) t->faces[*f].way *= -1;
    s->dipole = ff_xyz_minus((ff_xyz){0, 0, 0}, s->dipole);
}

/* Sets faces at even steps of the area. */
static void sample(int32_t *chosen, int count, const ff_topology *t, const shell *s) {
    const int32_t *f = s->face;
    double passed = t->area[*f];
    for (int i = 0; i < count; i++) {
        while (passed < s->area * (i + 0.5) / count && f + 1 < s->end) passed += t->area[*++f];
        chosen[i] = *f;
    }
}

/* 1 if the faces enclose something behind them, -1 if in front, and 0 if nothing. */
static int find_enclosure(const ff_topology *t, shell *s, bool has_whole_solid) {
    if (s->end - s->face < 2 || !(s->area > 0)) return 0;
    int32_t chosen[WINDING_SAMPLES];
    sample(chosen, WINDING_SAMPLES, t, s);
    double mean = 0;
    for (int i = 0; i < WINDING_SAMPLES; i++) {
        const ff_xyz q = ff_point_on(t, chosen[i], i);
        for (const int32_t *f = s->face; f < s->end; f++)
            if (*f != chosen[i])
                mean += ff_face_winding(&t->faces[*f], q, t->ndim) / WINDING_SAMPLES;
    }
    s->is_whole = fabs(mean) > WHOLE_ENCLOSURE;
    const double least = t->ndim == 2 || has_whole_solid ? CLEAR_ENCLOSURE : BOWL_ENCLOSURE;
    return (mean > least) - (mean < -least);
}

/* One that encloses something is left facing out. */
static void measure(const ff_topology *t, shell *s) {
    bool is_open = false;
    for (const int32_t *f = s->face; f < s->end; f++) {
        const ff_face *face = &t->faces[*f];
        const ff_xyz arm = ff_xyz_minus(face->corner[0], t->faces[*s->face].corner[0]);
        s->area += t->area[*f];
        s->volume += face->way * ff_xyz_dot(arm, ff_face_area(face, t->ndim)) / t->ndim;
        s->claim += t->area[*f] * face->way * ((t->lean[*f] > 0) - (t->lean[*f] < 0));
        s->is_doubtful |= face->is_doubtful || !t->is_closed;
        for (int k = 0; k < t->ndim; k++) is_open |= t->net[t->joint[3 * *f + k]] != 0;
    }
    s->is_whole = !is_open;
    const int way = is_open          ? find_enclosure(t, s, false)
                    : !(s->area > 0) ? 0
                    : s->volume < 0  ? -1
                                     : 1;
    if (way < 0) turn(t, s);
    s->encloses = way != 0;
    s->claim *= s->encloses ? way / s->area : 0;
    s->volume = fabs(s->volume);
}

static void find_dipole(const ff_topology *t, shell *s) {
    for (const int32_t *f = s->face; f < s->end; f++) {
        const ff_face *face = &t->faces[*f];
        s->centre = ff_xyz_add(s->centre, 1.0 / (double)(s->end - s->face), face->corner[0]);
        s->dipole = ff_xyz_add(s->dipole, face->way, ff_face_area(face, t->ndim));
    }
    for (const int32_t *f = s->face; f < s->end; f++)
        for (int k = 0; k < t->ndim; k++)
            s->radius = fmax(s->radius, ff_squared_gap(s->centre, t->faces[*f].corner[k]));
    s->radius = sqrt(s->radius);
}

/* It draws on the budget. */
static double winding_of(ff_topology *t, const shell *s, ff_xyz q) {
    t->budget--;
    if (sqrt(ff_squared_gap(q, s->centre)) > FAR_RADII * s->radius)
        return ff_far_winding(&(ff_far_field){.centre = s->centre, .dipole = s->dipole}, q, t->ndim)
            .value;
    double winding = 0;
    for (const int32_t *f = s->face; f < s->end; f++)
        winding += ff_face_winding(&t->faces[*f], q, t->ndim);
    t->budget -= s->end - s->face;
    return winding;
}

static int compare_shells(const void *left, const void *right) {
    const shell *a = left, *b = right;
    if (a->encloses != b->encloses) return a->encloses ? -1 : 1;
    if (a->volume != b->volume) return a->volume > b->volume ? -1 : 1;
    return (a->label > b->label) - (a->label < b->label);
}

/* The last of the shells before this one that holds the ray's origin, or -1. */
static int32_t find_holder(ff_topology *t, shell *shells, int32_t own, const ff_ray *ray,
                           int32_t *crossed) {
    int32_t count = 0, holder = -1;
    ff_walk walk;
    ff_walk_start(&walk);
    for (int32_t f; (f = ff_walk_on_budget(&walk, t, ray)) >= 0;) {
        if (t->faces[f].role != FF_ROLE_SOLID || t->shell[f] >= own) continue;
        shells[t->shell[f]].crossings += ff_crossing(ray, &t->faces[f]);
        crossed[count++] = t->shell[f];
    }
    while (count-- > 0) {
        if (shells[crossed[count]].crossings != 0 && crossed[count] > holder)
            holder = crossed[count];
        shells[crossed[count]].crossings = 0;
    }
    return holder;
}

/* The solid that a cut may have parted this shell from: of the first `count`, the one that winds
 * round it most. The largest will do while all were given the same way, or the budget is spent. */
static int32_t find_host(ff_topology *t, const shell *shells, int32_t own, int32_t count) {
    if (!shells[count - 1].is_mixed || t->is_closed || !(shells[own].area > 0)) return 0;
    int32_t chosen[HOST_SAMPLES], host = 0;
    sample(chosen, HOST_SAMPLES, t, &shells[own]);
    ff_xyz q[HOST_SAMPLES];
    for (int i = 0; i < HOST_SAMPLES; i++) q[i] = ff_point_on(t, chosen[i], i);
    double most = -INFINITY;
    for (int32_t other = 0; other < count && t->budget >= 0; other++) {
        double winding = 0;
        for (int i = 0; i < HOST_SAMPLES; i++) winding += winding_of(t, &shells[other], q[i]);
        if (winding > most) most = winding, host = shells[other].root;
    }
    return t->budget >= 0 ? host : 0;
}

/* The shell that this one is nested in, or else itself. A ray may leave one solid by a hole and
 * end in another, which matters if they were given different ways. */
static int32_t find_parent(ff_topology *t, shell *shells, int32_t own, int32_t *crossed) {
    const shell *s = &shells[own];
    const int count = s->is_doubtful ? NESTING_SAMPLES : 1;
    int32_t chosen[NESTING_SAMPLES], parent = own;
    bool may_stray = !s->is_whole;
    sample(chosen, count, t, s);
    for (int i = 0, outside = 0; i < count; i++) {
        const ff_ray ray = ff_ray_off(t, chosen[i], i, -1, s->is_doubtful);
        const int32_t holder = find_holder(t, shells, own, &ray, crossed);
        if (holder < 0 && ++outside > (1 - NESTED_FRACTION) * count) return own;
        if (holder < 0) continue;
        may_stray |= parent < own && shells[holder].root != shells[parent].root;
        if (holder < parent) parent = holder;
    }
    return may_stray && shells[own - 1].is_mixed && !t->is_closed ? find_host(t, shells, own, own)
                                                                  : parent;
}

/* Whether the larger shells and the fragments wind round this one. Rays cannot tell, since they
 * leave by the cut. */
static bool is_pocket(ff_topology *t, const shell *shells, int32_t own, int32_t host) {
    int32_t chosen[NESTING_SAMPLES];
    sample(chosen, NESTING_SAMPLES, t, &shells[own]);
    for (int i = 0, outside = 0; i < NESTING_SAMPLES && t->budget >= 0; i++) {
        const ff_xyz q = ff_point_on(t, chosen[i], i);
        double winding = 0;
        for (const shell *s = shells; s < shells + t->shells; s++) {
            if (s->encloses && s >= shells + own) continue;
            winding += (!s->encloses && shells[host].claim < 0 ? -1 : 1) * winding_of(t, s, q);
        }
        if (winding < POCKET_WINDING && ++outside > (1 - NESTED_FRACTION) * NESTING_SAMPLES)
            return false;
    }
    return true;
}

/* 1 if two shells were given facing the same way, -1 if not, and 0 if flipped faces hide that. */
static int agreement(const shell *a, const shell *b) {
    const double product = a->claim * b->claim;
    return (product > 0.1) - (product < -0.1);
}

/* A nested shell is a cavity if it was given facing the other way from the outermost, and a solid
 * if the same way. Where flipped faces hide that, whole shells take turns. A pocket keeps its way
 * against its host, and every shell against the largest once the budget is spent. */
static void nest(ff_topology *t, shell *shells, int32_t own, int32_t *crossed) {
    shell *s = &shells[own];
    s->way = 1;
    s->root = own;
    if (own == 0) return;
    int32_t parent = find_parent(t, shells, own, crossed);
    if (parent == own && !s->is_whole) {
        const int32_t host = find_host(t, shells, own, own);
        if (agreement(s, &shells[host]) < 0 && is_pocket(t, shells, own, host)) parent = host;
    }
    if (t->budget < 0) parent = 0;
    s->is_mixed = shells[own - 1].is_mixed || (parent == own && agreement(s, shells) < 0);
    if (parent == own) return;
    s->root = shells[parent].root;
    s->way = agreement(s, &shells[s->root]);
    if (s->way == 0) s->way = s->is_whole && t->budget >= 0 ? -shells[parent].way : 1;
    if (s->way < 0) turn(t, s);
}

/* Shells that enclose nothing alone may be fragments of a solid, and then turn with their host.
 * They are sheets if the mesh as a whole encloses nothing. */
static bool place_fragments(ff_topology *t, shell *shells, int32_t solids, shell *all) {
    double area = 0;
    for (int32_t i = 0; i < t->shells; i++) {
        all->area += shells[i].area;
        if (i < solids) continue;
        area += shells[i].area;
        shells[i].way = solids > 0 && shells[find_host(t, shells, i, solids)].claim < 0 ? -1 : 1;
        if (shells[i].way < 0) turn(t, &shells[i]);
    }
    if (solids > 0 && area < all->area / 8) return true;
    if (t->shells > 1 && find_enclosure(t, all, solids > 0 && shells[0].is_whole) != 0) return true;
    for (int32_t i = solids; i < t->shells; i++)
        if (shells[i].way < 0) turn(t, &shells[i]);
    for (int32_t f = 0; f < t->count; f++)
        if (t->shell[f] >= solids) t->faces[f].role = FF_ROLE_SHEET;
    return solids > 0;
}

ff_status ff_orient_shells(ff_topology *t, bool *has_solids) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    shell *shells;
    int32_t *scratch, solids = 0;
    ff_groups kept;
    FF_TAKE(&pool, shells, t->shells);
    FF_TAKE(&pool, scratch, t->count);
    for (int32_t f = 0; f < t->count; f++)
        scratch[f] = t->faces[f].role == FF_ROLE_SOLID ? t->shell[f] : -1;
    FF_TRY(ff_group(&pool, &kept, scratch, t->shells, t->count));
    for (int32_t i = 0; i < t->shells; i++) {
        shells[i] = (shell){.label = i,
                            .face = kept.member + kept.start[i],
                            .end = kept.member + kept.start[i + 1]};
        measure(t, &shells[i]);
        if (t->shells > 1 && !t->is_closed) find_dipole(t, &shells[i]);
        solids += shells[i].encloses;
    }
    qsort(shells, (size_t)t->shells, sizeof *shells, compare_shells);
    for (int32_t i = 0; i < t->shells; i++) scratch[shells[i].label] = i;
    for (int32_t f = 0; f < t->count; f++)
        if (t->shell[f] >= 0) t->shell[f] = scratch[t->shell[f]];
    ff_renew_budget(t);
    for (int32_t i = 0; i < solids; i++) nest(t, shells, i, scratch);
    shell all = {.face = kept.member, .end = kept.member + kept.start[t->shells]};
    *has_solids = place_fragments(t, shells, solids, &all);
    return FF_OK;
}
