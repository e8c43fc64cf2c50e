/* Fields of shape (item, *spatial, channel), for algorithms that run many jobs, such as solve and
 * exp: views, temporary fields, and the batch of a call in parts. */
#ifndef FF_LIB_CORE_FIELD_H
#define FF_LIB_CORE_FIELD_H

#include "call.h"
#include "loops.h"

/* All zeros is an absent field. */
typedef struct {
    char *data;
    DLDevice device;
    ff_type type;
    int bits, ndim;
    int64_t shape[FF_MAX_DIM + 2], strides[FF_MAX_DIM + 2];
} ff_field;

/* The items are the array's last batch axis. Axes that it lacks have size 1. */
ff_field ff_field_of(const ff_array *array, int ndim);

static inline int64_t ff_field_channels(const ff_field *field) {
    return field->shape[field->ndim + 1];
}

int64_t ff_field_voxels(const ff_field *field);

/* As ff_array's fits_32_bits. */
bool ff_field_fits_32_bits(const ff_field *field);

/* A view of one item. */
ff_field ff_field_item(const ff_field *field, int64_t item);

/* A view of some channels. A field that has one channel repeats it. */
ff_field ff_field_slice(const ff_field *field, int64_t first, int64_t count);

/* The spatial axes, from the largest stride to the smallest. */
void ff_field_order(const ff_field *field, int order[FF_MAX_DIM]);

/* An operand whose axis d is spatial axis order[d], or has stride 0 if that is -1. */
ff_operand ff_field_operand(const ff_field *field, const int order[3]);

/* A bump allocator over the context's scratch, on either device. It is used twice: first with no
 * memory, to add up the sizes, and then after ff_arena_reserve. Its memory is not zeroed, and the
 * context keeps it. Where sizes are not known in advance, see ff_pool in lib/mesh/pool.h. */
typedef struct {
    char *memory;
    int64_t used;
} ff_arena;

/* Reserves as much scratch as the arena has counted, and empties the arena. */
ff_status ff_arena_reserve(ff_arena *arena, const ff_call *call);

/* A planar field with the items, type and axis order of `like`. It has no gaps, and each channel of
 * each item is contiguous. */
ff_field ff_field_make(ff_arena *arena, const ff_field *like, const int64_t *spatial,
                       int64_t channels);

/* Steps through the batch axes of a call's arrays, a few items at a time. The others broadcast to
 * the first array. Declare it as `FF_SCOPED(ff_batch_release) ff_batch batch = {0}`, after its
 * call. */
typedef struct {
    const ff_array *arrays;
    int count, ndim;
    ff_loops outer;
    ff_loop items;
    int64_t max_items, parts; /* no part is larger than the first */
} ff_batch;

ff_status ff_batch_open(ff_batch *batch, const ff_call *call, const ff_array *arrays, int count,
                        int ndim, int64_t max_items);
void ff_batch_release(ff_batch *batch);

/* Fills one field for each array, and returns the number of their first item in C order. */
int64_t ff_batch_part(const ff_batch *batch, int64_t part, ff_field *fields);

#endif
