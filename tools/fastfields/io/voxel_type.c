#include "voxel_type.h"

#include <math.h>
#include <nifti1.h>
#include <string.h>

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
#define LOAD(name, code, min, max) \
    case code: return (double)((const name##_t *)stored)[i];
/* The maximum is stored as an integer because a double cannot hold the 64-bit ones. */
#define STORE(name, code, min, max) \
    case code: ((name##_t *)stored)[i] = value < type->highest ? (name##_t)value : (max); break;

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

static inline double load(const struct voxel_type *type, const void *stored, int i) {
    switch (type->code) {
        INTEGER_TYPES(LOAD)
    case DT_FLOAT32: return ((const float *)stored)[i];
    default: return ((const double *)stored)[i];
    }
}

static inline void store(const struct voxel_type *type, void *stored, int i, double value) {
    if (type->is_integer && isnan(value)) value = 0;
    if (type->is_integer) value = value < type->lowest ? type->lowest : rint(value);
    switch (type->code) {
        INTEGER_TYPES(STORE)
    case DT_FLOAT32: ((float *)stored)[i] = (float)value; break;
    default: ((double *)stored)[i] = value;
    }
}

bool voxel_type_holds(const struct voxel_type *type, double value) {
    if (type->is_integer)
        return value >= type->lowest && value <= type->highest && value == rint(value);
    return type->code == DT_FLOAT64 || isnan(value) || (float)value == value;
}

void voxels_decode(const struct voxel_type *type, double *values, const void *stored, int count) {
    for (int i = 0; i < count; i++) values[i] = load(type, stored, i);
}

void voxels_encode(const struct voxel_type *type, void *stored, const double *values, int count) {
    for (int i = 0; i < count; i++) store(type, stored, i, values[i]);
}
