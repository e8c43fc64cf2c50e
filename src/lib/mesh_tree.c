/* Meshes: a tree of boxes, split at medians along the widest axis. */
#include "mesh_build.h"

static double coordinate(ff_xyz v, int d) {
    return d == 0 ? v.x : d == 1 ? v.y : v.z;
}

static double centre_of(const ff_face *face, int d) {
    return coordinate(face->corner[0], d) + coordinate(face->corner[1], d) +
           coordinate(face->corner[2], d);
}

static int widest_axis(const ff_face *faces, int64_t count) {
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (int64_t i = 0; i < count; i++) {
        for (int d = 0; d < 3; d++) {
            const double x = centre_of(&faces[i], d);
            if (x < low[d]) low[d] = x;
            if (x > high[d]) high[d] = x;
        }
    }
    const int wider = high[1] - low[1] > high[0] - low[0];
    return high[2] - low[2] > high[wider] - low[wider] ? 2 : wider;
}

/* Hoare's selection, with pivots from a fixed random sequence. */
static void split(ff_face *faces, int64_t count, int64_t middle) {
    const int d = widest_axis(faces, count);
    uint64_t random = 1;
    for (int64_t first = 0, last = count - 1; first < last;) {
        random = random * 6364136223846793005 + 1442695040888963407;
        const double pivot =
            centre_of(&faces[first + (int64_t)(random >> 33) % (last - first + 1)], d);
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

/* Where a child's faces start. A few faces make a few full nodes, rather than four sparse ones. */
static int64_t branch_start(int64_t count, int branch) {
    const int64_t branches =
        count <= FF_BRANCHES ? count : ff_min(ff_ceil_div(count, FF_BRANCHES), FF_BRANCHES);
    return count * ff_min(branch, branches) / branches;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than FF_MAX_DEPTH
int64_t ff_count_nodes(int64_t faces) {
    int64_t nodes = 1;
    for (int b = 0; b < FF_BRANCHES; b++) {
        const int64_t own = branch_start(faces, b + 1) - branch_start(faces, b);
        if (own > 1) nodes += ff_count_nodes(own);
    }
    return nodes;
}

static void enclose(ff_node *node, int branch, const ff_face *faces, int64_t count) {
    for (int d = 0; d < 3; d++) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t i = 0; i < 3 * count; i++) {
            const double x = coordinate(faces[i / 3].corner[i % 3], d);
            if (x < low) low = x;
            if (x > high) high = x;
        }
        node->low[d][branch] = low;
        node->high[d][branch] = high;
    }
}

/* Returns the number of the next free node. */
static int32_t build(ff_node *nodes, int32_t number, ff_face *faces, int64_t first, int64_t count) {
    int64_t start[FF_BRANCHES + 1];
    for (int b = 0; b <= FF_BRANCHES; b++) start[b] = first + branch_start(count, b);
    if (count > FF_BRANCHES) {
        if (start[2] < start[4]) split(faces + first, count, start[2] - first);
        for (int b = 0; b < FF_BRANCHES; b += 2)
            if (start[b + 1] < start[b + 2])
                split(faces + start[b], start[b + 2] - start[b], start[b + 1] - start[b]);
    }
    ff_node *node = &nodes[number++];
    for (int b = 0; b < FF_BRANCHES; b++) {
        const int64_t own = start[b + 1] - start[b];
        enclose(node, b, faces + start[b], own);
        node->child[b] = own > 1 ? number : own == 1 ? ~(int32_t)start[b] : 0;
        if (own > 1) number = build(nodes, number, faces, start[b], own);
    }
    return number;
}
// NOLINTEND(misc-no-recursion)

void ff_build_tree(ff_node *nodes, ff_face *faces, int64_t count) {
    build(nodes, 0, faces, 0, count);
}
