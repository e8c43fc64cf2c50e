#include "array.h"

#include <inttypes.h>
#include <stdlib.h>

#define GUARD_ELEMENTS 32
#define MAX_SCRATCH 1024

/* An array is one piece of memory, or with layout.reach a piece for each index of the far axis. */
typedef struct storage {
    int64_t sizes[MAX_RANK], strides[MAX_RANK];
    char *memory;
    int64_t pieces, piece_bytes, pitch_bytes;
    char *image, *loaded; /* the pieces side by side: as stored, and as read back */
    int64_t *image_index; /* of each element */
} storage;

static void *scratches[MAX_SCRATCH];
static int scratch_count;

void *scratch(int64_t count, size_t size) {
    EXPECT(scratch_count < MAX_SCRATCH, "too much scratch: call release_arrays()");
    void *memory = calloc(count + 1, size);
    EXPECT(memory, "out of memory");
    return scratches[scratch_count++] = memory;
}

void release_arrays(void) {
    while (scratch_count > 0) free(scratches[--scratch_count]);
    release_blocks();
}

/* From the innermost axis to the outermost. */
static void order_axes(int rank, arrangement kind, int *axes) {
    for (int i = 0; i < rank; i++) {
        axes[i] = kind == FORTRAN_ORDER   ? i
                  : kind == CHANNEL_FIRST ? (2 * rank - 2 - i) % rank
                                          : rank - 1 - i;
        const int other = kind == SHUFFLED ? random_int(0, i) : i, axis = axes[i];
        axes[i] = axes[other];
        axes[other] = axis;
    }
}

/* Sets the strides within a piece, and returns its length. */
static int64_t choose_strides(const shape *s, layout how, int far_axis, int64_t *strides) {
    int axes[MAX_RANK];
    order_axes(s->rank, how.arrangement, axes);
    const bool shuffled = how.arrangement == SHUFFLED;
    int64_t length = 1;
    for (int i = 0; i < s->rank; i++) {
        const int a = axes[i];
        if (a == far_axis) continue;
        strides[a] = length + (shuffled && one_in(3) ? random_int(1, 3) : 0);
        if (shuffled && how.may_repeat && one_in(10)) strides[a] = 0;
        if (s->size[a] > 0) length += strides[a] * (s->size[a] - 1);
        if (shuffled && s->size[a] == 1) strides[a] = one_in(2) ? 0 : INT64_C(1) << 50;
        if (shuffled && one_in(4)) strides[a] = -strides[a];
    }
    return length;
}

static int choose_far_axis(const shape *s) {
    EXPECT(volume(s) > 1, "an array with a span needs two elements");
    int axis = 0;
    do axis = random_int(0, s->rank - 1);
    while (s->size[axis] < 2);
    return axis;
}

static int64_t first_offset(const shape *s, const int64_t *strides) {
    int64_t offset = 0;
    for (int a = 0; a < s->rank; a++)
        if (strides[a] < 0 && s->size[a] > 0) offset -= strides[a] * (s->size[a] - 1);
    return offset;
}

static void find_image_indices(const array *a, int64_t lead) {
    int64_t *image_index = a->storage->image_index, done = 1;
    image_index[0] = lead + first_offset(&a->shape, a->storage->strides);
    for (int axis = a->shape.rank - 1; a->count > 0 && axis >= 0; axis--) {
        const int64_t end = done * a->shape.size[axis];
        for (int64_t i = done; i < end; i++)
            image_index[i] = image_index[i - done] + a->storage->strides[axis];
        done = end;
    }
}

static void fill_with_signalling_nans(char *image, int64_t elements, int bits) {
    const uint64_t nan = bits == 64 ? 0x7ff5a5a5a5a5a5a5 : bits == 32 ? 0x7fa5a5a5 : 0x7fa5;
    for (int64_t i = 0; i < elements; i++) memcpy(image + i * bytes_of(bits), &nan, bytes_of(bits));
}

/* Returns the offset of the first element in the target's memory. */
static int64_t lay_out(const array *a, layout how) {
    enum { AT_START, AT_END, BETWEEN_GUARDS };
    storage *s = a->storage;
    const int placement = how.span ? BETWEEN_GUARDS : random_int(AT_START, BETWEEN_GUARDS);
    const int64_t lead = placement == AT_START ? 0 : GUARD_ELEMENTS + random_int(0, 15);
    const int far_axis = how.span ? choose_far_axis(&a->shape) : -1, bytes = bytes_of(a->bits);
    const int64_t length = lead + choose_strides(&a->shape, how, far_axis, s->strides) +
                           (placement == AT_END ? 0 : GUARD_ELEMENTS);
    const int direction = how.arrangement == SHUFFLED && one_in(2) ? -1 : 1;
    s->pieces = how.span ? a->shape.size[far_axis] : 1;
    s->piece_bytes = length * bytes;
    s->image = scratch(s->pieces, s->piece_bytes);
    s->loaded = scratch(s->pieces, s->piece_bytes);
    fill_with_signalling_nans(s->image, s->pieces * length, a->bits);
    if (how.span) s->strides[far_axis] = direction * length;
    find_image_indices(a, lead);
    if (how.span) {
        const int64_t pitch = (how.span + s->pieces - 2) / (s->pieces - 1);
        s->strides[far_axis] = direction * pitch;
        s->pitch_bytes = pitch * bytes;
    }
    s->memory =
        how.span ? target_sparse_block() : target_block(s->piece_bytes, placement == AT_END);
    return (lead + first_offset(&a->shape, s->strides)) * bytes;
}

array *array_new(shape s, int bits, layout how) {
    if (how.span && !target_sparse_block()) how.span = 0;
    array *a = scratch(1, sizeof *a);
    *a = (array){.shape = s, .count = volume(&s), .bits = bits};
    a->value = scratch(a->count, sizeof(double));
    storage *st = a->storage = scratch(1, sizeof *st);
    st->image_index = scratch(a->count, sizeof(int64_t));
    memcpy(st->sizes, s.size, sizeof s.size);
    const int64_t offset = lay_out(a, how);

    a->tensor = ff_tensor_make(st->memory, dtype_of(bits), s.rank, st->sizes);
    a->tensor.device = target.device;
    a->tensor.byte_offset = one_in(2) ? offset : 0;
    a->tensor.data = st->memory + (offset - a->tensor.byte_offset);
    if (how.arrangement != C_ORDER || how.span || one_in(2)) a->tensor.strides = st->strides;
    return a;
}

void array_set(array *a, const double *values) {
    memcpy(a->value, values, a->count * sizeof *values);
    array_store(a);
}

void array_fill(array *a, double value) {
    for (int64_t i = 0; i < a->count; i++) a->value[i] = value;
    array_store(a);
}

array *array_of(shape s, int bits, const double *values) {
    array *a = array_new(s, bits, (layout){0});
    array_set(a, values);
    return a;
}

array *random_array(shape s, int bits, layout how) {
    array *a = array_new(s, bits, how);
    for (int64_t i = 0; i < a->count; i++) a->value[i] = random_element(bits);
    array_store(a);
    return a;
}

layout random_layout(void) {
    return (layout){.arrangement = random_int(0, ARRANGEMENTS - 1)};
}

double *copy_values(const array *a) {
    return memcpy(scratch(a->count, sizeof(double)), a->value, a->count * sizeof(double));
}

static void read_values(array *a, const char *image) {
    const int64_t *image_index = a->storage->image_index;
    for (int64_t i = 0; i < a->count; i++)
        a->value[i] = read_element(a->bits, image + image_index[i] * bytes_of(a->bits));
}

void array_store(array *a) {
    const storage *s = a->storage;
    for (int64_t i = 0; i < a->count; i++)
        write_element(a->bits, s->image + s->image_index[i] * bytes_of(a->bits), a->value[i]);
    read_values(a, s->image);
    for (int64_t i = 0; i < s->pieces; i++)
        copy_to_target(s->memory + i * s->pitch_bytes, s->image + i * s->piece_bytes,
                       s->piece_bytes);
}

static void read_back(const storage *s) {
    for (int64_t i = 0; i < s->pieces; i++)
        copy_from_target(s->loaded + i * s->piece_bytes, s->memory + i * s->pitch_bytes,
                         s->piece_bytes);
}

static bool matches_image(const storage *s) {
    return memcmp(s->loaded, s->image, s->pieces * s->piece_bytes) == 0;
}

void array_load(array *a) {
    const storage *s = a->storage;
    read_back(s);
    read_values(a, s->loaded);
    for (int64_t i = 0, bytes = bytes_of(a->bits); i < a->count; i++)
        memcpy(s->loaded + s->image_index[i] * bytes, s->image + s->image_index[i] * bytes, bytes);
    EXPECT(matches_image(s), "memory around or between an output's elements was written");
}

void expect_untouched(const array *a) {
    read_back(a->storage);
    EXPECT(matches_image(a->storage), "an array that must not change was written");
}

void expect_values(array *a, const double *expected, double tolerance) {
    array_load(a);
    for (int64_t i = 0; i < a->count; i++) {
        const double got = a->value[i];
        EXPECT(isnan(expected[i]) ? isnan(got)
                                  : got == expected[i] || fabs(got - expected[i]) <= tolerance,
               "element %" PRId64 " is %.17g, expected %.17g within %.3g", i, got, expected[i],
               tolerance);
    }
}

void expect_bits(array *a, const double *expected) {
    array_load(a);
    for (int64_t i = 0; i < a->count; i++) {
        const union {
            double value;
            uint64_t bits;
        } got = {a->value[i]}, wanted = {expected[i]};
        EXPECT(got.bits == wanted.bits, "element %" PRId64 " is %a, expected exactly %a", i,
               got.value, wanted.value);
    }
}

double dot(const array *a, const array *b) {
    double sum = 0;
    for (int64_t i = 0; i < a->count; i++) sum += a->value[i] * b->value[i];
    return sum;
}

double *broadcast_values(const array *a, shape to) {
    double *values = scratch(volume(&to), sizeof *values);
    for (int64_t i = 0; i < volume(&to); i++) {
        int64_t from = 0;
        for (int axis = 0; axis < a->shape.rank; axis++)
            from = from * a->shape.size[axis] +
                   index_along(&to, to.rank - a->shape.rank + axis, i) % a->shape.size[axis];
        values[i] = a->value[from];
    }
    return values;
}
