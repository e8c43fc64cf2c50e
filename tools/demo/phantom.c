#include "phantom.h"

#include "io/image.h"

enum { AIR = 0, BONE = 22, FLUID = 40, MUSCLE = 95, GREY = 115, WHITE = 180, FAT = 245 };

/* In RAS millimetres. Each stands for itself and its mirror image in x. */
struct ellipsoid {
    double centre[3], radius[3];
};

static const struct ellipsoid cerebrum = {{0, -4, 12}, {64, 82, 56}};
static const struct ellipsoid temporal_lobe = {{38, -2, -16}, {23, 42, 22}};
static const struct ellipsoid cerebellum = {{16, -46, -40}, {30, 26, 19}};
static const struct ellipsoid brain_stem = {{0, -10, -50}, {10, 11, 60}};
static const struct ellipsoid face = {{0, 42, -48}, {50, 46, 52}};
static const struct ellipsoid nose = {{0, 88, -48}, {9, 13, 20}};
static const struct ellipsoid neck = {{0, -14, -90}, {52, 50, 70}};
static const struct ellipsoid sinus = {{0, 56, -54}, {12, 24, 11}};
static const struct ellipsoid eye = {{29, 66, -32}, {11, 11, 11}};
static const struct ellipsoid ventricle = {{9, -4, 3}, {10, 33, 16}};
static const struct ellipsoid thalamus = {{13, -6, -4}, {13, 23, 15}};
static const struct ellipsoid putamen = {{31, 8, 0}, {5, 16, 11}};

/* Roughly the signed distance to the surface: positive inside. */
static double depth_in(const struct ellipsoid *shape, const double at[3]) {
    double level = 0, slope = 1e-12;
    for (int d = 0; d < 3; d++) {
        double x = ((d == 0 ? fabs(at[d]) : at[d]) - shape->centre[d]) / shape->radius[d];
        level += x * x;
        slope += x * x / (shape->radius[d] * shape->radius[d]);
    }
    return (1 - sqrt(level)) * sqrt((level + 1e-9) / slope);
}

/* The union of two shapes, with the crease between them filled in. */
static double smooth_union(double a, double b) {
    double overlap = fmax(12 - fabs(a - b), 0);
    return fmax(a, b) + overlap * overlap / 48;
}

/* Paints a tissue where depth is positive, with a partial-volume edge. */
static double paint(double under, double tissue, double depth) {
    double t = depth / 1.6 + 0.5;
    return t <= 0 ? under : t >= 1 ? tissue : under + t * (tissue - under);
}

/* The zero set of a sum of plane waves, of one wavelength in many directions, resembles the
 * sulci. */
static double distance_to_sulcus(const double at[3], double depth) {
    static const double waves[][3] = {{9, 3, 2},  {-2, 9, 3}, {3, -2, 9},  {6, 7, -3}, {-6, 4, 7},
                                      {7, -5, 5}, {1, 6, -8}, {-8, 5, -1}, {5, 5, 7}};
    double frequency = 0.024 * (1 + depth / 130), sum = 0;
    for (int i = 0; i < COUNT_OF(waves); i++)
        sum += sin(frequency * (waves[i][0] * at[0] + waves[i][1] * at[1] + waves[i][2] * at[2]) +
                   i * i);
    return 3.2 * fabs(sum);
}

static double paint_cerebrum(double value, const double at[3], double depth) {
    if (depth < -1) return value;
    double fissure = fabs(at[0]) + 1.5 + fmax(depth - 26, 0);
    double to_fold = fmin(fissure, distance_to_sulcus(at, depth) + fmax(depth - 23, 0));
    double below_surface = -smooth_union(-depth - 3, -to_fold - 3) - 2;
    value = paint(value, GREY, below_surface);
    value = paint(value, WHITE, below_surface - 2.8);
    value = paint(value, FLUID, fmin(depth_in(&ventricle, at), fabs(at[0]) + 0.3));
    return paint(value, GREY + 25, fmax(depth_in(&thalamus, at), depth_in(&putamen, at)));
}

static double paint_hindbrain(double value, const double at[3], double below_cerebrum) {
    double depth = fmin(depth_in(&cerebellum, at), below_cerebrum);
    if (depth > -1) {
        double folia = sin(17 * atan2(at[2] + 38, at[1] + 28));
        value = paint(value, GREY + 14 * folia, depth);
        value = paint(value, WHITE - 10, depth - 10 + 4 * folia);
    }
    return paint(value, WHITE - 15, fmin(depth_in(&brain_stem, at), -12 - at[2]));
}

static double intensity(const double at[3]) {
    double forebrain = smooth_union(depth_in(&cerebrum, at), depth_in(&temporal_lobe, at));
    double cavity = smooth_union(forebrain, depth_in(&cerebellum, at));
    double head = smooth_union(smooth_union(cavity + 14, depth_in(&neck, at)),
                               smooth_union(depth_in(&face, at), depth_in(&nose, at)));
    if (head < -1) return AIR;
    double value = paint(AIR, FAT, head);
    value = paint(value, MUSCLE, head - 4.5);
    value = paint(value, AIR, depth_in(&sinus, at));
    value = paint(value, FAT, depth_in(&eye, at) + 2);
    value = paint(value, FLUID, depth_in(&eye, at));
    value = paint(value, BONE, cavity + 7.5);
    value = paint(value, FLUID, fmax(cavity + 2, depth_in(&brain_stem, at) + 3));
    value = paint_cerebrum(value, at, forebrain);
    return paint_hindbrain(value, at, -forebrain - 1);
}

void write_phantom(const char *path) {
    struct grid grid = {{181, 217, 181}, matrix_identity(), .space = NIFTI_XFORM_SCANNER_ANAT};
    const double origin[3] = {-83, -114, -84}; /* the middle slices miss the midline */
    for (int d = 0; d < 3; d++) grid.to_world.m[d][3] = origin[d];
    struct header header = header_make(&grid, voxel_type_from_code(DT_UINT8), 1);
    struct writer writer = writer_open(path, &header);
    SCOPED_ARRAY struct array head =
        array_make((struct format){{kDLCPU, 0}, 3, voxel_type_real(false)}, grid.shape, 1);
    for (int64_t i = 0; i < head.count; i++) {
        double at[3];
        grid_position(&grid, i, at);
        array_set(&head, i, intensity(at));
    }
    writer_write(&writer, &head);
}
