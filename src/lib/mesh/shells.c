/* Decides which shells bound a solid, which bound a cavity, and which are sheets, and orients them.
 *
 * The enclosure of a set of faces is the mean of their winding number over their own area. It is
 * 1/2 for a closed shell, 0.4 for a box with no lid, 1/4 for a semicircle and 0 for a plane. A
 * fragment is a shell that encloses nothing by itself. */
#include <stdlib.h>

#include "build.h"
#include "kernels/mesh/winding.h"
#include "rays.h"

enum { WINDING_SAMPLES = 32, NESTING_SAMPLES = 24, OWNER_SAMPLES = 4 };

/* The enclosure above which an open shell is a solid. Any curved surface has a winding number above
 * 1/2 on its concave side, so a threshold is needed. The strict one is for 2-D, and for sheets next
 * to a closed solid. */
#define MIN_ENCLOSURE 0.22
#define STRICT_ENCLOSURE 0.27

/* Below this enclosure, a shell may be an open cavity: one that a cut through the mesh has
 * disconnected from its outer shell. */
#define CLOSED_ENCLOSURE 0.47

/* A shell is nested in another if this fraction of it is inside. */
#define NESTED_FRACTION 0.7

/* The least winding number in an open cavity. It is still 1/2 just behind a planar cut, but below
 * 0.28 on a piece that the cut removed. */
#define OPEN_CAVITY_WINDING 0.33

/* Beyond this many radii, a shell is approximated by its dipole. */
#define FAR_RADII 4

typedef struct {
    int32_t label;
    const int32_t *face, *end; /* its faces, without the dropped ones */
    double area, volume;
    double input_orientation; /* from 1 if every input face pointed out, to -1 if in */
    ff_xyz centre, dipole;    /* with `radius`: only for an open mesh of several shells */
    double radius;
    bool encloses, is_nearly_closed, is_unreliable;
    bool is_mixed;   /* some outermost shell up to this one opposes the largest in the input */
    int orientation; /* -1 for a cavity or a flipped fragment */
    int32_t root;    /* the outermost shell that contains it, or itself */
    int crossings;
} shell;

static void flip_shell(const ff_topology *t, shell *s) {
    for (const int32_t *f = s->face; f < s->end; f++) t->faces[*f].orientation *= -1;
    s->dipole = ff_xyz_minus((ff_xyz){0, 0, 0}, s->dipole);
}

/* Chooses faces by stratified sampling of the shell's area. */
static void sample_faces(int32_t *chosen, int count, const ff_topology *t, const shell *s) {
    const int32_t *f = s->face;
    double passed = t->area[*f];
    for (int i = 0; i < count; i++) {
        while (passed < s->area * (i + 0.5) / count && f + 1 < s->end) passed += t->area[*++f];
        chosen[i] = *f;
    }
}

/* 1 if the faces enclose something behind them, -1 if in front, and 0 if nothing. */
static int find_enclosure(const ff_topology *t, shell *s, bool has_closed_solid) {
    if (s->end - s->face < 2 || !(s->area > 0)) return 0;
    int32_t chosen[WINDING_SAMPLES];
    sample_faces(chosen, WINDING_SAMPLES, t, s);
    double mean = 0;
    for (int i = 0; i < WINDING_SAMPLES; i++) {
        const ff_xyz q = ff_sample_on_face(t, chosen[i], i);
        for (const int32_t *f = s->face; f < s->end; f++)
            if (*f != chosen[i])
                mean += ff_face_winding(&t->faces[*f], q, t->ndim) / WINDING_SAMPLES;
    }
    s->is_nearly_closed = fabs(mean) > CLOSED_ENCLOSURE;
    const double least = t->ndim == 2 || has_closed_solid ? STRICT_ENCLOSURE : MIN_ENCLOSURE;
    return (mean > least) - (mean < -least);
}

/* Finds a shell's area, volume and enclosure. One that encloses something is oriented outwards. */
static void measure_shell(const ff_topology *t, shell *s) {
    bool is_open = false;
    for (const int32_t *f = s->face; f < s->end; f++) {
        const ff_face *face = &t->faces[*f];
        const ff_xyz offset = ff_xyz_minus(face->corner[0], t->faces[*s->face].corner[0]);
        s->area += t->area[*f];
        s->volume +=
            face->orientation * ff_xyz_dot(offset, ff_face_vector_area(face, t->ndim)) / t->ndim;
        s->input_orientation += t->area[*f] * face->orientation *
                                ((t->orientation_votes[*f] > 0) - (t->orientation_votes[*f] < 0));
        s->is_unreliable |= face->is_unreliable || !t->is_closed;
        for (int k = 0; k < t->ndim; k++) is_open |= t->imbalance[t->edge[3 * *f + k]] != 0;
    }
    s->is_nearly_closed = !is_open;
    const int sign = is_open          ? find_enclosure(t, s, false)
                     : !(s->area > 0) ? 0
                     : s->volume < 0  ? -1
                                      : 1;
    if (sign < 0) flip_shell(t, s);
    s->encloses = sign != 0;
    s->input_orientation *= s->encloses ? sign / s->area : 0;
    s->volume = fabs(s->volume);
}

static void find_dipole(const ff_topology *t, shell *s) {
    for (const int32_t *f = s->face; f < s->end; f++) {
        const ff_face *face = &t->faces[*f];
        s->centre = ff_xyz_add(s->centre, 1.0 / (double)(s->end - s->face), face->corner[0]);
        s->dipole = ff_xyz_add(s->dipole, face->orientation, ff_face_vector_area(face, t->ndim));
    }
    for (const int32_t *f = s->face; f < s->end; f++)
        for (int k = 0; k < t->ndim; k++)
            s->radius = fmax(s->radius, ff_squared_gap(s->centre, t->faces[*f].corner[k]));
    s->radius = sqrt(s->radius);
}

/* The winding number of one shell at q. Its cost is charged to the ray budget. */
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

/* Shells that enclose something come first, from the largest volume to the smallest. */
static int compare_shells(const void *left, const void *right) {
    const shell *a = left, *b = right;
    if (a->encloses != b->encloses) return a->encloses ? -1 : 1;
    if (a->volume != b->volume) return a->volume > b->volume ? -1 : 1;
    return (a->label > b->label) - (a->label < b->label);
}

/* The smallest of the shells before `own` that contains the ray's origin, or -1. */
static int32_t find_container(ff_topology *t, shell *shells, int32_t own, const ff_ray *ray,
                              int32_t *crossed) {
    int32_t count = 0, container = -1;
    ff_traversal traversal;
    ff_traversal_start(&traversal);
    for (int32_t f; (f = ff_traversal_next_in_budget(&traversal, t, ray)) >= 0;) {
        if (t->faces[f].role != FF_ROLE_SOLID || t->shell[f] >= own) continue;
        shells[t->shell[f]].crossings += ff_ray_crossing(ray, &t->faces[f]);
        crossed[count++] = t->shell[f];
    }
    while (count-- > 0) {
        if (shells[crossed[count]].crossings != 0 && crossed[count] > container)
            container = crossed[count];
        shells[crossed[count]].crossings = 0;
    }
    return container;
}

/* A shell's owner is the solid that it may have been cut from: of the first `count` shells, the one
 * with the highest winding number on it. The largest is returned if all have the same input
 * orientation, or if the ray budget is spent. */
static int32_t find_owner(ff_topology *t, const shell *shells, int32_t own, int32_t count) {
    if (!shells[count - 1].is_mixed || t->is_closed || !(shells[own].area > 0)) return 0;
    int32_t chosen[OWNER_SAMPLES], owner = 0;
    sample_faces(chosen, OWNER_SAMPLES, t, &shells[own]);
    ff_xyz q[OWNER_SAMPLES];
    for (int i = 0; i < OWNER_SAMPLES; i++) q[i] = ff_sample_on_face(t, chosen[i], i);
    double most = -INFINITY;
    for (int32_t other = 0; other < count && t->budget >= 0; other++) {
        double winding = 0;
        for (int i = 0; i < OWNER_SAMPLES; i++) winding += winding_of(t, &shells[other], q[i]);
        if (winding > most) most = winding, owner = shells[other].root;
    }
    return t->budget >= 0 ? owner : 0;
}

/* The shell that contains this one, or else itself. A ray may leave one solid through a hole and
 * hit another, which matters only if their input orientations differ. */
static int32_t find_parent(ff_topology *t, shell *shells, int32_t own, int32_t *crossed) {
    const shell *s = &shells[own];
    const int count = s->is_unreliable ? NESTING_SAMPLES : 1;
    int32_t chosen[NESTING_SAMPLES], parent = own;
    bool is_ambiguous = !s->is_nearly_closed;
    sample_faces(chosen, count, t, s);
    for (int i = 0, outside = 0; i < count; i++) {
        const ff_ray ray = ff_ray_from_face(t, chosen[i], i, -1, s->is_unreliable);
        const int32_t container = find_container(t, shells, own, &ray, crossed);
        if (container < 0 && ++outside > (1 - NESTED_FRACTION) * count) return own;
        if (container < 0) continue;
        is_ambiguous |= parent < own && shells[container].root != shells[parent].root;
        if (container < parent) parent = container;
    }
    return is_ambiguous && shells[own - 1].is_mixed && !t->is_closed
               ? find_owner(t, shells, own, own)
               : parent;
}

/* Whether the larger shells and the fragments surround this one, by their winding number. Rays
 * would escape through the cut. */
static bool is_open_cavity(ff_topology *t, const shell *shells, int32_t own, int32_t owner) {
    int32_t chosen[NESTING_SAMPLES];
    sample_faces(chosen, NESTING_SAMPLES, t, &shells[own]);
    for (int i = 0, outside = 0; i < NESTING_SAMPLES && t->budget >= 0; i++) {
        const ff_xyz q = ff_sample_on_face(t, chosen[i], i);
        double winding = 0;
        for (const shell *s = shells; s < shells + t->shell_count; s++) {
            if (s->encloses && s >= shells + own) continue;
            winding += (!s->encloses && shells[owner].input_orientation < 0 ? -1 : 1) *
                       winding_of(t, s, q);
        }
        if (winding < OPEN_CAVITY_WINDING && ++outside > (1 - NESTED_FRACTION) * NESTING_SAMPLES)
            return false;
    }
    return true;
}

/* 1 if two shells have the same input orientation, -1 if opposite, and 0 if too many faces are
 * flipped to tell. */
static int agreement(const shell *a, const shell *b) {
    const double product = a->input_orientation * b->input_orientation;
    return (product > 0.1) - (product < -0.1);
}

/* A nested shell is a cavity if its input orientation opposes the outermost shell's, and a solid if
 * it agrees. If that is unclear, closed shells alternate with depth. An open cavity keeps its
 * orientation relative to its owner, and once the ray budget is spent, every shell keeps its
 * orientation relative to the largest. */
static void orient_by_nesting(ff_topology *t, shell *shells, int32_t own, int32_t *crossed) {
    shell *s = &shells[own];
    s->orientation = 1;
    s->root = own;
    if (own == 0) return;
    int32_t parent = find_parent(t, shells, own, crossed);
    if (parent == own && !s->is_nearly_closed) {
        const int32_t owner = find_owner(t, shells, own, own);
        if (agreement(s, &shells[owner]) < 0 && is_open_cavity(t, shells, own, owner))
            parent = owner;
    }
    if (t->budget < 0) parent = 0;
    s->is_mixed = shells[own - 1].is_mixed || (parent == own && agreement(s, shells) < 0);
    if (parent == own) return;
    s->root = shells[parent].root;
    s->orientation = agreement(s, &shells[s->root]);
    if (s->orientation == 0)
        s->orientation = s->is_nearly_closed && t->budget >= 0 ? -shells[parent].orientation : 1;
    if (s->orientation < 0) flip_shell(t, s);
}

/* Fragments are taken as pieces of a solid, and flipped along with their owner, unless the mesh as
 * a whole encloses nothing: then they are sheets. Returns whether the mesh has a solid. */
static bool classify_fragments(ff_topology *t, shell *shells, int32_t solids, shell *all) {
    double area = 0;
    for (int32_t i = 0; i < t->shell_count; i++) {
        all->area += shells[i].area;
        if (i < solids) continue;
        area += shells[i].area;
        shells[i].orientation =
            solids > 0 && shells[find_owner(t, shells, i, solids)].input_orientation < 0 ? -1 : 1;
        if (shells[i].orientation < 0) flip_shell(t, &shells[i]);
    }
    if (solids > 0 && area < all->area / 8) return true;
    if (t->shell_count > 1 && find_enclosure(t, all, solids > 0 && shells[0].is_nearly_closed) != 0)
        return true;
    for (int32_t i = solids; i < t->shell_count; i++)
        if (shells[i].orientation < 0) flip_shell(t, &shells[i]);
    for (int32_t f = 0; f < t->face_count; f++)
        if (t->shell[f] >= solids) t->faces[f].role = FF_ROLE_SHEET;
    return solids > 0;
}

ff_status ff_orient_shells(ff_topology *t, bool *has_solids) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    shell *shells;
    int32_t *scratch, solids = 0;
    ff_groups kept;
    FF_POOL_ARRAY(&pool, shells, t->shell_count);
    FF_POOL_ARRAY(&pool, scratch, t->face_count);
    for (int32_t f = 0; f < t->face_count; f++)
        scratch[f] = t->faces[f].role == FF_ROLE_SOLID ? t->shell[f] : -1;
    FF_TRY(ff_group(&pool, &kept, scratch, t->shell_count, t->face_count));
    for (int32_t i = 0; i < t->shell_count; i++) {
        shells[i] = (shell){.label = i,
                            .face = kept.member + kept.start[i],
                            .end = kept.member + kept.start[i + 1]};
        measure_shell(t, &shells[i]);
        if (t->shell_count > 1 && !t->is_closed) find_dipole(t, &shells[i]);
        solids += shells[i].encloses;
    }
    qsort(shells, (size_t)t->shell_count, sizeof *shells, compare_shells);
    for (int32_t i = 0; i < t->shell_count; i++) scratch[shells[i].label] = i;
    for (int32_t f = 0; f < t->face_count; f++)
        if (t->shell[f] >= 0) t->shell[f] = scratch[t->shell[f]];
    ff_reset_ray_budget(t);
    for (int32_t i = 0; i < solids; i++) orient_by_nesting(t, shells, i, scratch);
    shell all = {.face = kept.member, .end = kept.member + kept.start[t->shell_count]};
    *has_solids = classify_fragments(t, shells, solids, &all);
    return FF_OK;
}
