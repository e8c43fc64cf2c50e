#include "affines.h"

#include "scoped.h"

void affines_append(struct affines *affines, matrix map) {
    const size_t count = (size_t)affines->count;
    /* The capacity is the next power of two. */
    if ((count & (count - 1)) == 0)
        affines->maps = reallocate_zeros(affines->maps, count * sizeof map,
                                         (count ? 2 * count : 1) * sizeof map);
    affines->maps[affines->count++] = map;
}

void affines_free(struct affines *affines) {
    free(affines->maps);
}
