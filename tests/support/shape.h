/* Shapes, and the indices into them. */
#ifndef TESTS_SHAPE_H
#define TESTS_SHAPE_H

#include <stdint.h>

#define MAX_RANK 16

typedef struct {
    int rank;
    int64_t size[MAX_RANK];
} shape;

#define SHAPE(...) ((shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

static inline shape join(shape first, shape second) {
    for (int a = 0; a < second.rank; a++) first.size[first.rank++] = second.size[a];
    return first;
}

/* The product of the sizes of the axes from `begin` up to `end`. */
static inline int64_t product(const shape *s, int begin, int end) {
    int64_t count = 1;
    for (int a = begin; a < end; a++) count *= s->size[a];
    return count;
}

static inline int64_t volume(const shape *s) {
    return product(s, 0, s->rank);
}

/* The index along one axis of the element with this number in C order. */
static inline int64_t index_along(const shape *s, int axis, int64_t number) {
    return number / product(s, axis + 1, s->rank) % s->size[axis];
}

#endif
