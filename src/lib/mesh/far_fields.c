/* The far-field expansion of each subtree in the BVH of the caps. */
#include "build.h"

static ff_far_field far_field_of(const ff_face *first, const ff_face *end, int ndim) {
    ff_far_field field = {0};
    const double weight = 1.0 / (double)(ndim * (end - first));
    for (const ff_face *cap = first; cap < end; cap++)
        for (int k = 0; k < ndim; k++)
            field.centre = ff_xyz_add(field.centre, weight, cap->corner[k]);
    for (const ff_face *cap = first; cap < end; cap++) {
        ff_xyz middle = {0, 0, 0};
        double squares = 0;
        for (int k = 0; k < ndim; k++) {
            const ff_xyz r = ff_xyz_minus(cap->corner[k], field.centre);
            middle = ff_xyz_add(middle, 1.0 / ndim, r);
            squares += ff_xyz_dot(r, r);
            field.radius = fmax(field.radius, ff_xyz_length(r));
        }
        const ff_xyz area = ff_face_vector_area(cap, ndim);
        field.dipole = ff_xyz_add(field.dipole, 1, area);
        field.quadrupole[0] = ff_xyz_add(field.quadrupole[0], area.x, middle);
        field.quadrupole[1] = ff_xyz_add(field.quadrupole[1], area.y, middle);
        field.quadrupole[2] = ff_xyz_add(field.quadrupole[2], area.z, middle);
        field.second_moment +=
            ff_xyz_length(area) * (squares / ndim + ndim * ff_xyz_dot(middle, middle)) / (ndim + 1);
    }
    return field;
}

/* The faces under a node are consecutive, starting at `first`. Returns their end. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than FF_BVH_DEPTH
static const ff_face *set_far_fields(const ff_bvh *caps, int64_t number, const ff_face *first,
                                     int ndim) {
    const ff_bvh_node *node = (const ff_bvh_node *)caps->memory + number;
    ff_far_field *fields = (ff_far_field *)ff_bvh_far_fields(caps) + number * FF_BVH_WIDTH;
    for (int b = 0; b < FF_BVH_WIDTH; b++) {
        const int32_t child = node->child[b];
        const ff_face *end =
            child > 0 ? set_far_fields(caps, child, first, ndim) : first + (child < 0);
        fields[b] = child != 0 ? far_field_of(first, end, ndim) : (ff_far_field){0};
        first = end;
    }
    return first;
}

void ff_find_far_fields(const ff_bvh *caps, int ndim) {
    set_far_fields(caps, 0, ff_bvh_faces(caps), ndim);
}
