/* Meshes: the outward direction of each face, edge and corner.
 *
 * Corners are joined by their positions, not their indices, so that a file which repeats its
 * vertices gets the same signs. */
#include <stdlib.h>

#include "mesh_build.h"

/* One corner of one face, with the positions that follow and precede it there. */
typedef struct {
    const ff_xyz *at, *next, *previous;
    int32_t face;
    int32_t k;
} wedge;

static int compare_points(const ff_xyz *a, const ff_xyz *b) {
    const double gap = a->x != b->x ? a->x - b->x : a->y != b->y ? a->y - b->y : a->z - b->z;
    return (gap > 0) - (gap < 0);
}

static int compare_wedges(const void *left, const void *right) {
    const wedge *a = left, *b = right;
    int order = compare_points(a->at, b->at);
    if (order == 0) order = compare_points(a->next, b->next);
    if (order == 0) order = compare_points(a->previous, b->previous);
    return order ? order : (a->face > b->face) - (a->face < b->face);
}

static bool is_same_point(const ff_xyz *a, const ff_xyz *b) {
    return compare_points(a, b) == 0;
}

void ff_set_normal(ff_face *face, int ndim) {
    const ff_xyz *c = face->corner, first = ff_xyz_minus(c[1], c[0]);
    const ff_xyz normal =
        ff_xyz_cross(first, ndim == 3 ? ff_xyz_minus(c[2], c[0]) : (ff_xyz){0, 0, 1});
    double longest = 0, shortest = INFINITY, reach = 0;
    for (int k = 0; k < 3; k++) {
        longest = fmax(longest, ff_squared_gap(c[k], c[(k + 1) % 3]));
        shortest = fmin(shortest, ff_squared_gap(c[k], c[(k + 1) % 3]));
        reach = fmax(reach, ff_xyz_dot(c[k], c[k]));
    }
    const double area = ff_xyz_length(normal);
    face->is_flat = ndim == 2 || area <= 8 * DBL_EPSILON * longest;
    face->normal = ff_xyz_add((ff_xyz){0, 0, 0},
                              (ndim == 2 ? area > 0 : !face->is_flat) ? 1 / area : 0, normal);
    /* Whatever their type now, the corners may have been through float32, or a text file. */
    const double rounding = fmin(1e-4 + 8 * FLT_EPSILON * sqrt(reach / longest), 1e-2);
    face->is_sliver = ndim == 3 && shortest > 0 && area <= rounding * longest;
    face->is_repeat = false;
}

static bool repeats(const wedge *w, const wedge *first) {
    return w > first && is_same_point(w->next, w[-1].next) &&
           is_same_point(w->previous, w[-1].previous);
}

/* The first of a corner's wedges whose edge leads to this point or a later one. */
static const wedge *find_edge(const wedge *first, const wedge *end, const ff_xyz *to) {
    while (first < end) {
        const wedge *middle = first + (end - first) / 2;
        if (compare_points(middle->next, to) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* For all the wedges at one position. Each adds its face's normal to the edge that leaves the
 * corner, and to that of any wedge which comes back along the edge that enters it. */
static void join(ff_outwards *outwards, ff_face *faces, const wedge *first, const wedge *end,
                 int ndim) {
    ff_xyz corner = {0, 0, 0};
    bool has_sliver = false;
    for (const wedge *w = first; w < end; w++) {
        ff_face *face = &faces[w->face];
        face->is_repeat = repeats(w, first);
        has_sliver |= face->is_sliver;
        if (!ff_face_is_proper(face) || face->is_repeat) continue;
        const ff_xyz a = ff_xyz_minus(*w->next, *w->at), b = ff_xyz_minus(*w->previous, *w->at);
        corner = ff_xyz_add(corner,
                            ndim == 3 ? atan2(ff_xyz_length(ff_xyz_cross(a, b)), ff_xyz_dot(a, b))
                                      : w->k != 2,
                            face->normal);
        for (const wedge *twin = find_edge(first, end, w->previous);
             ndim == 3 && twin < end && is_same_point(twin->next, w->previous); twin++) {
            ff_xyz *edge = &outwards[twin->face].of[FF_EDGE + twin->k];
            *edge = ff_xyz_add(*edge, 1, face->normal);
        }
    }
    for (const wedge *w = first; w < end; w++)
        outwards[w->face].of[FF_CORNER + w->k] = has_sliver ? (ff_xyz){NAN, NAN, NAN} : corner;
}

ff_status ff_find_outwards(ff_context *ctx, ff_outwards *outwards, ff_face *faces, int64_t count,
                           int ndim) {
    void *memory = NULL;
    FF_TRY(ff_host_allocate(ctx, &memory, 3 * (size_t)count * sizeof(wedge)));
    wedge *wedges = memory, *end = wedges;
    for (int32_t f = 0; f < count; f++) {
        const ff_xyz *c = faces[f].corner;
        for (int k = 0; k < 3; k++) {
            *end++ = (wedge){&c[k], &c[(k + 1) % 3], &c[(k + 2) % 3], f, k};
            outwards[f].of[FF_EDGE + k] = faces[f].normal;
        }
    }
    qsort(wedges, (size_t)(end - wedges), sizeof *wedges, compare_wedges);
    for (const wedge *first = wedges, *next = wedges; first < end; first = next) {
        while (next < end && is_same_point(next->at, first->at)) next++;
        join(outwards, faces, first, next, ndim);
    }
    ff_host_release(ctx, memory);
    /* An edge between two corners of slivers may have one of those for a neighbour. */
    for (ff_outwards *o = outwards; o < outwards + count; o++)
        for (int k = 0; k < 3; k++)
            if (isnan(o->of[FF_CORNER + k].x) && isnan(o->of[FF_CORNER + (k + 1) % 3].x))
                o->of[FF_EDGE + k].x = NAN;
    return FF_OK;
}
