#include "axis_values.h"

#include "report.h"

static bool follows(enum axis_rule rule, double value) {
    if (value == 0) return rule == LENGTHS_OR_ZEROS;
    return isfinite(value) && value > 0 && (rule != WHOLE_NUMBERS || value == rint(value));
}

struct axis_values parse_axis_values(const char *text, const char *option, enum axis_rule rule) {
    static const char *const expected[] = {
        [WHOLE_NUMBERS] = "whole numbers above 0, such as 96,96,64",
        [LENGTHS] = "millimetres above 0, such as 2 or 1,1,2.5",
        [LENGTHS_OR_ZEROS] = "millimetres, 0 or more, such as 6 or 2.5,2.5,0"};
    struct axis_values values = {option, rule, .count = 0};
    for (const char *next = text; values.count < 3;) {
        char *end = NULL;
        const double value = values.value[values.count++] = strtod(next, &end);
        if (end == next || !follows(rule, value)) break;
        if (!*end) return values;
        if (*end != ',') break;
        next = end + 1;
    }
    fail_usage(option, "got '%s', expected %s", text, expected[rule]);
}

double value_along(const struct axis_values *values, const struct reader *in, int axis) {
    const bool is_single = in->header.grid.shape[axis] == 1;
    if (values->count == 1 && values->rule != WHOLE_NUMBERS)
        return is_single ? 0 : values->value[0];
    if (axis >= values->count && !is_single)
        fail_usage(values->option, "got %d value%s, but %s also has an axis %d", values->count,
                   values->count == 1 ? "" : "s", in->path, axis + 1);
    return values->value[axis];
}

void require_length_fits(const struct axis_values *values, double length, const struct reader *in) {
    const struct grid *grid = &in->header.grid;
    double longest = 0;
    for (int d = 0; d < 3; d++)
        longest = fmax(longest, (double)grid->shape[d] * matrix_column_length(grid->to_world, d));
    if (length > 2 * longest)
        fail(values->option, "%g mm is too large: %s is only %g mm long", length, in->path,
             longest);
}
