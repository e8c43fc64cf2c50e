#include "options.h"

#include <math.h>
#include <string.h>

#include <fastfields/fastfields.h>

#define MAX_OPTIONS_SIZE 4096

static const char *const bound_names[] = {"zero", "replicate", "dct1", "dct2",
                                          "dst1", "dst2",      "dft",  "sliding"};

const char *ff_bound_name(int bound) {
    return bound >= 0 && bound <= FF_BOUND_SLIDING ? bound_names[bound] : NULL;
}

ff_status ff_bound_from_name(ff_bound *bound, const char *name) {
    if (!bound || !name) return FF_FAIL(FF_ERROR_ARGUMENT, "%s is NULL", bound ? "name" : "bound");
    for (int b = 0; b <= FF_BOUND_SLIDING; b++) {
        if (strcmp(name, bound_names[b]) != 0) continue;
        *bound = (ff_bound)b;
        return FF_OK;
    }
    return FF_FAIL(
        FF_ERROR_ARGUMENT,
        "bound is \"%.40s\", expected zero, replicate, dct1, dct2, dst1, dst2, dft or sliding",
        name);
}

ff_status ff_options_copy(void *copy, size_t size, const void *options, size_t oldest_size,
                          const char *name) {
    if (!options) return FF_FAIL(FF_ERROR_ARGUMENT, "%s is NULL", name);
    const uint64_t given = *(const uint64_t *)options;
    if (given < oldest_size || given > MAX_OPTIONS_SIZE)
        return FF_FAIL(FF_ERROR_ARGUMENT,
                       "%s.size is %" PRIu64 ", expected %zu: make it with its constructor", name,
                       given, size);
    for (size_t i = size; i < given; i++)
        if (((const char *)options)[i])
            return FF_FAIL(FF_ERROR_ARGUMENT, "%s sets an option that version %s does not have",
                           name, FF_VERSION);
    memset(copy, 0, size);
    memcpy(copy, options, given < size ? given : size);
    return FF_OK;
}

ff_status ff_check_ndim(const char *name, int ndim) {
    if (ndim >= 1 && ndim <= FF_MAX_DIM) return FF_OK;
    return FF_FAIL(FF_ERROR_ARGUMENT, "%s is %d, expected 1 to %d", name, ndim, FF_MAX_DIM);
}

ff_status ff_check_mode(const char *name, int mode) {
    if (mode >= FF_MODE_SET && mode <= FF_MODE_SUBTRACT) return FF_OK;
    return FF_FAIL(FF_ERROR_ARGUMENT, "%s is %d, expected 0 (set), 1 (add) or 2 (subtract)", name,
                   mode);
}

ff_status ff_check_spline(const char *name, int d, int order, int bound) {
    if (order < 0 || order > FF_MAX_ORDER)
        return FF_FAIL(FF_ERROR_ARGUMENT, "%s.order[%d] is %d, expected 0 to %d", name, d, order,
                       FF_MAX_ORDER);
    if (bound < 0 || bound > FF_BOUND_DFT)
        return FF_FAIL(FF_ERROR_ARGUMENT, "%s.bound[%d] is %d, expected an ff_bound, 0 to %d", name,
                       d, bound, FF_BOUND_DFT);
    return FF_OK;
}

ff_status ff_check_range(const char *name, int value, int highest) {
    if (value >= 0 && value <= highest) return FF_OK;
    return FF_FAIL(FF_ERROR_ARGUMENT, "%s is %d, expected 0 to %d", name, value, highest);
}

ff_status ff_check_tolerance(const char *name, double tolerance) {
    if (isfinite(tolerance) && tolerance >= 0) return FF_OK;
    return FF_FAIL(FF_ERROR_ARGUMENT, "%s is %g, expected a finite number that is not negative",
                   name, tolerance);
}

ff_status ff_check_flow_bound(const char *name, int d, int bound) {
    if (bound >= 0 && bound <= FF_BOUND_SLIDING) return FF_OK;
    return FF_FAIL(FF_ERROR_ARGUMENT, "%s.bound[%d] is %d, expected an ff_bound, 0 to %d", name, d,
                   bound, FF_BOUND_SLIDING);
}
