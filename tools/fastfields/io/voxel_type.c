#include "voxel_type.h"

#include <math.h>
#include <nifti1.h>
#include <string.h>
#include <sys/param.h>

#include "report.h"
#include "scoped.h"

#define INTEGER_TYPES(X)                     \
    X(uint8, DT_UINT8, 0, UINT8_MAX)         \
    X(int8, DT_INT8, INT8_MIN, INT8_MAX)     \
    X(uint16, DT_UINT16, 0, UINT16_MAX)      \
    X(int16, DT_INT16, INT16_MIN, INT16_MAX) \
    X(uint32, DT_UINT32, 0, UINT32_MAX)      \
    X(int32, DT_INT32, INT32_MIN, INT32_MAX) \
    X(uint64, DT_UINT64, 0, UINT64_MAX)      \
    X(int64, DT_INT64, INT64_MIN, INT64_MAX)

#define DESCRIBE(name, code, min, max) {#name, code, sizeof(name##_t), true, min, (double)(max)},
#define NAME(name, code, min, max) #name ", "

static const struct voxel_type types[] = {{"float32", DT_FLOAT32, sizeof(float), false, 0, 0},
                                          {"float64", DT_FLOAT64, sizeof(double), false, 0, 0},
                                          INTEGER_TYPES(DESCRIBE)};

const struct voxel_type *voxel_type_from_code(int code) {
    for (int i = 0; i < COUNT_OF(types); i++)
        if (types[i].code == code) return &types[i];
    return NULL;
}

const struct voxel_type *voxel_type_real(bool wide) {
    return voxel_type_from_code(wide ? DT_FLOAT64 : DT_FLOAT32);
}

const struct voxel_type *voxel_type_from_name(const char *name, const char *option) {
    for (int i = 0; i < COUNT_OF(types); i++)
        if (strcmp(types[i].name, name) == 0) return &types[i];
    fail_usage(option, "got '%s', expected " INTEGER_TYPES(NAME) "float32 or float64", name);
}

bool voxel_type_is_wide(const struct voxel_type *type) {
    return type->bytes >= 4 && type->code != DT_FLOAT32;
}

bool voxel_type_is_compact(const struct voxel_type *type) {
    return type->code == DT_UINT8 || type->code == DT_INT16 || type->code == DT_UINT16;
}

bool voxel_type_holds(const struct voxel_type *type, double value) {
    if (type->is_integer)
        return value >= type->lowest && value <= type->highest && value == rint(value);
    return type->code == DT_FLOAT64 || isnan(value) || (float)value == value;
}

static const struct compound_type compounds[] = {
    {"rgb24", DT_RGB24, DT_UINT8, 3, true},
    {"rgba32", DT_RGBA32, DT_UINT8, 4, true},
    {"complex64", DT_COMPLEX64, DT_FLOAT32, 2, false},
    {"complex128", DT_COMPLEX128, DT_FLOAT64, 2, false}};

const struct compound_type *compound_type_from_code(int code) {
    for (int i = 0; i < COUNT_OF(compounds); i++)
        if (compounds[i].code == code) return &compounds[i];
    return NULL;
}

const struct compound_type *compound_type_with(const struct compound_type *like,
                                               const struct voxel_type *component) {
    for (int i = 0; i < COUNT_OF(compounds); i++)
        if (compounds[i].components == like->components &&
            compounds[i].component_code == component->code)
            return &compounds[i];
    return NULL;
}

const struct compound_type *compound_type_from_name(const struct compound_type *like,
                                                    const char *name, const char *option) {
    for (int i = 0; i < COUNT_OF(compounds); i++)
        if (compounds[i].components == like->components && strcmp(compounds[i].name, name) == 0)
            return &compounds[i];
    fail_usage(option, "got '%s', but %s voxels can be written only as %s", name, like->name,
               like->is_colour ? like->name : "complex64 or complex128");
}

#define SIMD_FOR(i, count) _Pragma("omp simd") for (int64_t i = 0; i < (count); i++)

/* rint() for magnitudes below 2^51, in arithmetic that every instruction set vectorises. */
static inline double round_small(double value) {
    return value + 0x1.8p52 - 0x1.8p52;
}

static inline double clamp(double value, double lowest, double highest) {
    value = isnan(value) ? 0 : value;
    value = value > lowest ? value : lowest;
    return value < highest ? value : highest;
}

bool voxels_are_small_ids(const struct voxel_type *type, const double *values, int count) {
    const double limit = type->code == DT_FLOAT32 ? 0x1p24 : 0x1p50;
    const double lowest = type->is_integer ? fmax(type->lowest, -limit) : -limit,
                 highest = type->is_integer ? fmin(type->highest, limit) : limit;
    double misses = 0;
#pragma omp simd reduction(+ : misses)
    for (int i = 0; i < count; i++)
        misses += fabs(round_small(clamp(values[i], lowest, highest)) - values[i]);
    return misses == 0;
}

#define DECODE_AS(c_type) SIMD_FOR(i, count) values[i] = (double)((const c_type *)stored)[i]
#define DECODE(name, code, min, max) \
    case code: DECODE_AS(name##_t); break;

void voxels_decode(const struct voxel_type *type, double *values, const void *stored, int count) {
    switch (type->code) {
        INTEGER_TYPES(DECODE) // NOLINT(bugprone-branch-clone): it misreads OpenMP loops
    case DT_FLOAT32: DECODE_AS(float); break;
    default: DECODE_AS(double);
    }
}

/* A double cannot hold the maximum of a 64-bit type, so that is stored as an integer. */
#define ENCODE(name, code, min, max)                                                         \
    case code:                                                                               \
        SIMD_FOR(i, count) {                                                                 \
            const double value = clamp(values[i], min, (double)(max));                       \
            ((name##_t *)stored)[i] = sizeof(name##_t) < 8    ? (name##_t)round_small(value) \
                                      : value < (double)(max) ? (name##_t)rint(value)        \
                                                              : (max);                       \
        }                                                                                    \
        break;

void voxels_encode(const struct voxel_type *type, void *stored, const double *values, int count) {
    switch (type->code) {
        INTEGER_TYPES(ENCODE) // NOLINT(bugprone-branch-clone): it misreads OpenMP loops
    case DT_FLOAT32: SIMD_FOR(i, count)((float *)stored)[i] = (float)values[i]; break;
    default: memcpy(stored, values, (size_t)count * sizeof *values);
    }
}

void voxels_convert(const struct voxel_type *to_type, void *to, const struct voxel_type *from_type,
                    const void *from, int64_t count, const struct scaling *scaling) {
    double values[VOXEL_RUN];
    for (int64_t first = 0; first < count; first += VOXEL_RUN) {
        const int length = (int)MIN(VOXEL_RUN, count - first);
        voxels_decode(from_type, values, (const char *)from + first * from_type->bytes, length);
        if (scaling)
            SIMD_FOR(i, length) values[i] = values[i] * scaling->slope + scaling->intercept;
        voxels_encode(to_type, (char *)to + first * to_type->bytes, values, length);
    }
}

#define SWAP(bits)     \
    SIMD_FOR(i, count) \
    ((uint##bits##_t *)voxels)[i] = __builtin_bswap##bits(((uint##bits##_t *)voxels)[i])

void voxels_swap(const struct voxel_type *type, void *voxels, int64_t count) {
    if (type->bytes == 2) SWAP(16);
    if (type->bytes == 4) SWAP(32);
    if (type->bytes == 8) SWAP(64);
}
