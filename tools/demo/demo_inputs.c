/* Writes the files that `make demo` gives to the command. */
#include "io/image.h"
#include "phantom.h"
#include "report.h"

enum { FIELD_POINTS = 64 };

/* The transforms are scaled to the image's extent, so that they are visible at any size of head. */
struct box {
    double centre[3], size;
};

static struct box box_around(const struct grid *grid) {
    struct box box = {0};
    double middle[3];
    for (int d = 0; d < 3; d++) middle[d] = (double)(grid->shape[d] - 1) / 2;
    for (int d = 0; d < 3; d++) {
        box.centre[d] = matrix_map_point(&grid->to_world, middle, d);
        box.size = fmax(box.size, (double)grid->shape[d] * matrix_column_length(grid->to_world, d));
    }
    return box;
}

/* A rotation of 15 degrees about the centre, and a slight shrinking. */
static void write_affine(const char *path, const struct box *box) {
    matrix map = nifti_quatern_to_dmat44(0.075, 0.075, 0.075, 0, 0, 0, 1.06, 1.06, 1.06, 1);
    for (int d = 0; d < 3; d++)
        map.m[d][3] = box->centre[d] - matrix_map_vector(&map, box->centre, d);
    struct output *output = output_open(path, false);
    for (int row = 0; row < 4; row++) {
        char line[128];
        const double *m = map.m[row];
        (void)snprintf(line, sizeof line, "%.9g %.9g %.9g %.9g\n", m[0], m[1], m[2], m[3]);
        output_write(output, line, strlen(line));
    }
}

/* Sinusoids on a coarse grid, small enough that the field does not fold. */
static void write_field(const char *path, const struct box *box) {
    double step = 1.1 * box->size / (FIELD_POINTS - 1);
    struct grid grid = {{FIELD_POINTS, FIELD_POINTS, FIELD_POINTS},
                        matrix_diagonal(step, step, step),
                        .space = NIFTI_XFORM_SCANNER_ANAT};
    for (int d = 0; d < 3; d++) grid.to_world.m[d][3] = box->centre[d] - 0.55 * box->size;
    struct header header = header_make(&grid, voxel_type_from_code(DT_FLOAT32), 3);
    struct writer writer = writer_open(path, &header);
    SCOPED_ARRAY struct array plane =
        array_make((struct format){{kDLCPU, 0}, 3, voxel_type_real(false)}, grid.shape, 1);
    for (int d = 0; d < 3; d++) {
        for (int64_t i = 0; i < plane.count; i++) {
            double at[3], waves = 0;
            grid_position(&grid, i, at);
            for (int other = 0; other < 3; other++)
                if (other != d) waves += sin(11 * (at[other] - box->centre[other]) / box->size);
            array_set(&plane, i, 0.022 * box->size * waves);
        }
        writer_write(&writer, &plane);
    }
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "phantom") == 0) {
        write_phantom(argv[2]);
    } else if (argc == 5 && strcmp(argv[1], "transforms") == 0) {
        struct grid grid = read_grid(argv[2], XFORM_SFORM);
        struct box box = box_around(&grid);
        write_affine(argv[3], &box);
        write_field(argv[4], &box);
    } else {
        fail_usage("demo-inputs", "expected 'phantom OUT' or 'transforms IMAGE AFFINE FIELD'");
    }
    outputs_commit();
    return 0;
}
