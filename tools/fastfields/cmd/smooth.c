/* fastfields smooth: a Gaussian, in millimetres. */
#include "axis_values.h"
#include "report.h"
#include "reslice.h"
#include "subcommands.h"

enum { FWHM, SIGMA, OUTPUT_OPTIONS };

/* The cosine between two axes that changes the width along their diagonals by 1%. */
#define MAX_SHEAR 0.02

static struct axis_values parse_width(const char *const *option) {
    if (!option[FWHM] == !option[SIGMA])
        fail_usage("smooth", "expected exactly one of --fwhm and --sigma");
    return option[FWHM] ? parse_axis_values(option[FWHM], "--fwhm", LENGTHS_OR_ZEROS)
                        : parse_axis_values(option[SIGMA], "--sigma", LENGTHS_OR_ZEROS);
}

static ff_filter_options gaussian_of(const struct axis_values *width, double widths_per_sigma,
                                     const struct reader *in) {
    const struct grid *grid = &in->header.grid;
    ff_filter_options filter = ff_filter_options_make(3, FF_BOUND_DCT2);
    bool is_smoothed[3];
    for (int d = 0; d < 3; d++) {
        const double value = value_along(width, in, d);
        is_smoothed[d] = value > 0;
        if (!is_smoothed[d]) continue;
        filter.sigma[d] = value / widths_per_sigma;
        filter.voxel_size[d] = matrix_column_length(grid->to_world, d);
        require_length_fits(width, value, in);
    }
    reader_require_right_angles(in, is_smoothed, MAX_SHEAR, "a Gaussian needs", "--like");
    return filter;
}

static void smooth(const struct arguments *arguments) {
    const struct axis_values width = parse_width(arguments->option);
    SCOPED(reslice_close) struct reslice reslice = reslice_open(arguments, OUTPUT_OPTIONS);
    if (reslice.method.labels)
        fail(reslice.in.path, "holds labels, whose ids smoothing would blend");
    const ff_filter_options filter =
        gaussian_of(&width, arguments->option[FWHM] ? sqrt(8 * M_LN2) : 1, &reslice.in);
    reslice_start(&reslice, &reslice.in.header.grid, 3, PARTS_VOLUMES);
    for (struct part part; reslice_next(&reslice, &part); reslice_write(&reslice, &part))
        require(ff_smooth_image(reslice.backend.ctx, TENSOR(&part.out), TENSOR(&part.in), &filter));
    reslice_print_timing(&reslice, "smoothed", false);
}

const struct subcommand smooth_subcommand = {
    .name = "smooth",
    .files = "IN OUT",
    .min_files = 2,
    .max_files = 2,
    .summary = "Smooth each volume of an image by a Gaussian",
    .options =
        {
            [FWHM] = {"--fwhm", "MM[,MM,MM]", "its full width at half maximum, as in SPM"},
            [SIGMA] = {"--sigma", "MM[,MM,MM]", "or its standard deviation, as in FSL"},
            [OUTPUT_OPTIONS] = OUTPUT_OPTION_SPECS,
        },
    .run = smooth,
};
