/* Builds the BVH top down, by median splits of the faces' centroids along their widest axis. */
#include "build.h"

static double coordinate(ff_xyz v, int d) {
    return d == 0 ? v.x : d == 1 ? v.y : v.z;
}

/* Three times the centroid's coordinate. */
FF_INLINE double centre_of(const ff_face *face, int d) {
    return coordinate(face->corner[0], d) + coordinate(face->corner[1], d) +
           coordinate(face->corner[2], d);
}

static int widest_of(const double low[3], const double high[3]) {
    const int wider = high[1] - low[1] > high[0] - low[0];
    return high[2] - low[2] > high[wider] - low[wider] ? 2 : wider;
}

static int widest_axis(const ff_face *faces, int64_t count) {
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (int64_t i = 0; i < count; i++) {
        FF_UNROLL
        for (int d = 0; d < 3; d++) {
            const double x = centre_of(&faces[i], d);
            low[d] = x < low[d] ? x : low[d];
            high[d] = x > high[d] ? x : high[d];
        }
    }
    return widest_of(low, high);
}

/* Partitions the faces about `middle`, along axis d. Pivots come from a fixed pseudorandom
 * sequence. */
FF_INLINE void quickselect(int d, ff_face *faces, int64_t count, int64_t middle) {
    uint64_t random = 1;
    for (int64_t first = 0, last = count - 1; first < last;) {
        random = random * 6364136223846793005 + 1442695040888963407;
        const double pivot =
            centre_of(&faces[first + ((int64_t)(random >> 33) * (last - first + 1) >> 31)], d);
        int64_t i = first, j = last;
        while (i <= j) {
            while (centre_of(&faces[i], d) < pivot) i++;
            while (centre_of(&faces[j], d) > pivot) j--;
            if (i > j) break;
            FF_SWAP(faces[i], faces[j]);
            i++, j--;
        }
        if (j < middle) first = i;
        if (middle < i) last = j;
    }
}

static void split(ff_face *faces, int64_t count, int64_t middle) {
    const int widest = widest_axis(faces, count);
    FF_UNROLL
    for (int d = 0; d < 3; d++)
        if (d == widest) quickselect(d, faces, count, middle);
}

/* The first face of a child. A small count is split into a few full nodes, not four sparse ones. */
static int64_t child_start(int64_t count, int branch) {
    const int64_t branches =
        count <= FF_BVH_WIDTH ? count : ff_min(ff_ceil_div(count, FF_BVH_WIDTH), FF_BVH_WIDTH);
    return count * ff_min(branch, branches) / branches;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than FF_BVH_DEPTH
int64_t ff_count_bvh_nodes(int64_t faces) {
    int64_t nodes = 1;
    for (int b = 0; b < FF_BVH_WIDTH; b++) {
        const int64_t size = child_start(faces, b + 1) - child_start(faces, b);
        if (size > 1) nodes += ff_count_bvh_nodes(size);
    }
    return nodes;
}

static const ff_xyz world_axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

static ff_xyz unit(ff_xyz v) {
    return ff_xyz_add((ff_xyz){0, 0, 0}, 1 / ff_xyz_length(v), v);
}

/* The axes of an oriented box. The first is the faces' mean normal, ignoring their orientation. */
static void fit_frame(ff_xyz frame[3], const ff_face *faces, int64_t count, int widest) {
    ff_xyz sum = {0, 0, 0};
    for (const ff_face *face = faces; face < faces + count; face++)
        sum = ff_xyz_add(sum, ff_xyz_dot(sum, face->normal) < 0 ? -1 : 1, face->normal);
    frame[0] = ff_xyz_dot(sum, sum) > 0 ? unit(sum) : world_axes[0];
    const bool is_parallel = fabs(coordinate(frame[0], widest)) > 0.9;
    frame[1] = unit(ff_xyz_cross(frame[0], world_axes[(widest + is_parallel) % 3]));
    frame[2] = ff_xyz_cross(frame[0], frame[1]);
}

FF_INLINE void find_box(double box[2][3], const ff_xyz frame[3], const ff_face *faces,
                        int64_t count) {
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (const ff_face *face = faces; face < faces + count; face++) {
        FF_UNROLL
        for (int k = 0; k < 3; k++) {
            FF_UNROLL
            for (int d = 0; d < 3; d++) {
                const double x = ff_xyz_dot(face->corner[k], frame[d]);
                low[d] = x < low[d] ? x : low[d];
                high[d] = x > high[d] ? x : high[d];
            }
        }
    }
    memcpy(box[0], low, sizeof low);
    memcpy(box[1], high, sizeof high);
}

static double half_surface_area(double box[2][3]) {
    const double x = box[1][0] - box[0][0], y = box[1][1] - box[0][1], z = box[1][2] - box[0][2];
    return x * y + y * z + z * x;
}

/* Takes the faces' axis-aligned box, or an oriented one if that has less area, padded for
 * rounding. */
static void set_child_box(ff_bvh_node *node, int branch, const ff_face *faces, int64_t count,
                          double box[2][3]) {
    ff_xyz frame[3];
    double oriented[2][3], magnitude = 0;
    fit_frame(frame, faces, count, widest_of(box[0], box[1]));
    find_box(oriented, frame, faces, count);
    const bool uses_oriented = half_surface_area(oriented) < half_surface_area(box);
    for (int d = 0; d < 3; d++) magnitude += fabs(box[0][d]) + fabs(box[1][d]);
    for (int d = 0; d < 3; d++) {
        for (int e = 0; e < 3; e++)
            node->axis[d][e][branch] = coordinate(uses_oriented ? frame[d] : world_axes[d], e);
        node->low[d][branch] =
            (uses_oriented ? oriented : box)[0][d] - 16 * DBL_EPSILON * magnitude;
        node->high[d][branch] =
            (uses_oriented ? oriented : box)[1][d] + 16 * DBL_EPSILON * magnitude;
    }
}

/* Also sets `box` to the faces' axis-aligned box. Returns the index of the next free node. */
static int32_t build_node(ff_bvh_node *nodes, int32_t number, ff_face *faces, int64_t first,
                          int64_t count, double box[2][3]) {
    int64_t start[FF_BVH_WIDTH + 1];
    for (int b = 0; b <= FF_BVH_WIDTH; b++) start[b] = first + child_start(count, b);
    if (count > FF_BVH_WIDTH) {
        if (start[2] < start[4]) split(faces + first, count, start[2] - first);
        for (int b = 0; b < FF_BVH_WIDTH; b += 2)
            if (start[b + 1] < start[b + 2])
                split(faces + start[b], start[b + 2] - start[b], start[b + 1] - start[b]);
    }
    ff_bvh_node *node = &nodes[number++];
    *node = (ff_bvh_node){0};
    for (int b = 0; b < FF_BVH_WIDTH; b++) node->high[0][b] = -INFINITY; /* an empty box */
    for (int b = 0; b < FF_BVH_WIDTH && start[b] < start[b + 1]; b++) {
        const int64_t size = start[b + 1] - start[b];
        double part[2][3];
        node->child[b] = size > 1 ? number : ~(int32_t)start[b];
        if (size > 1) number = build_node(nodes, number, faces, start[b], size, part);
        if (size == 1) find_box(part, world_axes, faces + start[b], 1);
        set_child_box(node, b, faces + start[b], size, part);
        for (int d = 0; d < 3; d++) {
            box[0][d] = b == 0 || part[0][d] < box[0][d] ? part[0][d] : box[0][d];
            box[1][d] = b == 0 || part[1][d] > box[1][d] ? part[1][d] : box[1][d];
        }
    }
    return number;
}
// NOLINTEND(misc-no-recursion)

void ff_build_bvh(ff_bvh *bvh) {
    build_node((ff_bvh_node *)bvh->memory, 0, (ff_face *)ff_bvh_faces(bvh), 0, bvh->faces,
               bvh->box);
}
