#include "preview.h"

#include <png.h>

#include "filename.h"
#include "report.h"
#include "resample.h"

enum { PANEL = 288, MARGIN = 8, CAPTION = 20, ROW_HEIGHT = CAPTION + PANEL + MARGIN };
enum { HEIGHT = 2 * ROW_HEIGHT };

/* The voxel axes that run across and up a panel, and whether each runs backwards. */
struct view {
    int axis[2];
    bool flipped[2];
};

/* Sagittal, coronal and axial, along the nearest voxel axes, with right, anterior and superior to
 * the right or up. A view that is one voxel wide is left out, unless all are. */
static int find_views(const struct grid *grid, struct view views[3]) {
    int code[3], axis_along[3] = {0, 1, 2};
    nifti_dmat44_to_orientation(grid->to_world, &code[0], &code[1], &code[2]);
    for (int d = 0; d < 3; d++)
        if (code[d] > 0) axis_along[(code[d] - 1) / 2] = d;
    static const int world_axes[3][2] = {{1, 2}, {0, 2}, {0, 1}};
    int count = 0;
    for (int i = 0; i < 3; i++) {
        int across = axis_along[world_axes[i][0]], up = axis_along[world_axes[i][1]];
        views[count] = (struct view){{across, up}, {code[across] % 2 == 0, code[up] % 2 == 0}};
        count += grid->shape[across] > 1 && grid->shape[up] > 1;
    }
    return count > 0 ? count : 1;
}

struct picture picture_open(const char *path, const struct engine *engine,
                            const struct grid *before, const struct grid *after,
                            enum picture_kind kind) {
    if (!filename_ends_with(path, ".png")) fail_usage(path, "the name must end in .png");
    struct picture picture = {engine,
                              path,
                              output_open(path, false),
                              {*before, *after},
                              .order = kind != PICTURE_LABELS,
                              .window = {0, 1},
                              .colours = kind == PICTURE_OVERLAY ? 3 : 1};
    for (int row = 0; row < 2; row++) {
        const struct grid *grid = &picture.grids[row];
        struct view views[3];
        int count = find_views(grid, views), width = MARGIN + count * (PANEL + MARGIN);
        if (width > picture.width) picture.width = width;
        for (int i = 0; i < 2 * count; i++) {
            int d = views[i / 2].axis[i % 2];
            double extent = (double)grid->shape[d] * matrix_column_length(grid->to_world, d);
            picture.pixel_size = fmax(picture.pixel_size, extent / PANEL);
        }
    }
    picture.pixels = allocate_zeros((size_t)HEIGHT * picture.colours, (size_t)picture.width);
    return picture;
}

void picture_free(struct picture *picture) {
    free(picture->pixels);
}

static struct array middle_slice(const struct array *volume, const struct grid *grid,
                                 const struct view *view) {
    int across = view->axis[0], up = view->axis[1], normal = 3 - across - up;
    int64_t shape[2] = {grid->shape[across], grid->shape[up]};
    int64_t strides[3] = {1, grid->shape[0], grid->shape[0] * grid->shape[1]};
    int64_t start = grid->shape[normal] / 2 * strides[normal];
    struct array slice =
        array_make((struct format){volume->format.device, 2, voxel_type_real(true)}, shape, 1);
    for (int64_t j = 0; j < shape[1]; j++)
        for (int64_t i = 0; i < shape[0]; i++)
            array_set(&slice, i + j * shape[0],
                      array_get(volume, start + i * strides[across] + j * strides[up]));
    return slice;
}

/* Centre on centre. Rows of pixels run downwards. */
static matrix pixels_to_slice(const struct grid *grid, const struct view *view, double pixel_size) {
    matrix map = matrix_identity();
    for (int d = 0; d < 2; d++) {
        double step = pixel_size / matrix_column_length(grid->to_world, view->axis[d]);
        map.m[d][d] = view->flipped[d] == (d == 1) ? step : -step;
        map.m[d][3] = ((double)(grid->shape[view->axis[d]] - 1) - map.m[d][d] * (PANEL - 1)) / 2;
    }
    return map;
}

static void draw_panel(const struct picture *picture, uint8_t *corner, const struct array *volume,
                       const struct grid *grid, const struct view *view) {
    SCOPED_ARRAY struct array slice = middle_slice(volume, grid, view);
    SCOPED_ARRAY struct array panel = array_make(slice.format, (int64_t[]){PANEL, PANEL}, 1);
    const struct resampler resampler = {
        .engine = picture->engine,
        .map = pixels_to_slice(grid, view, picture->pixel_size),
        .order = picture->order,
        .bound = FF_BOUND_REPLICATE,
        .outside_value = picture->window.black,
    };
    resample(&resampler, &panel, &slice);
    for (int i = 0; i < PANEL * PANEL; i++) {
        double level = (array_get(&panel, i) - picture->window.black) /
                       (picture->window.white - picture->window.black);
        corner[(ptrdiff_t)(i / PANEL * picture->width + i % PANEL) * picture->colours] =
            (uint8_t)lrint(255 * fmin(fmax(level, 0), 1));
    }
}

static void draw_caption(const struct picture *picture, uint8_t *corner, enum picture_row row) {
    /* clang-format off */
    static const char *const captions[2][5] = {{"###  #### ####  ##  ###  ####",
                                                "#  # #    #    #  # #  # #",
                                                "###  ###  ###  #  # ###  ###",
                                                "#  # #    #    #  # # #  #",
                                                "###  #### #     ##  #  # ####"},
                                               {" ##  #### ##### #### ###",
                                                "#  # #      #   #    #  #",
                                                "#### ###    #   ###  ###",
                                                "#  # #      #   #    # #",
                                                "#  # #      #   #### #  #"}};
    /* clang-format on */
    for (int y = 0; y < 10; y++)
        for (int x = 0; captions[row][y / 2][x / 2]; x++)
            if (captions[row][y / 2][x / 2] == '#')
                corner[(ptrdiff_t)(y * picture->width + x) * picture->colours] = 200;
}

static void write_png(const struct picture *picture) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)picture->width,
                       .height = HEIGHT,
                       .format = picture->colours == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    SCOPED_MEMORY void *encoded = allocate_zeros(size, 1);
    if (!png_image_write_to_memory(&image, encoded, &size, 0, picture->pixels, 0, NULL))
        fail(picture->path, "cannot encode: %s", image.message);
    output_write(picture->output, encoded, size);
}

static void draw_colour(struct picture *picture, enum picture_row row, int colour,
                        const struct array *volume) {
    const ptrdiff_t pixel = picture->colours, line = pixel * picture->width;
    uint8_t *corner = picture->pixels + line * ROW_HEIGHT * row + pixel * MARGIN + colour;
    draw_caption(picture, corner + line * MARGIN, row);
    struct view views[3];
    int count = find_views(&picture->grids[row], views);
    for (ptrdiff_t i = 0; i < count; i++)
        draw_panel(picture, corner + line * CAPTION + pixel * i * (PANEL + MARGIN), volume,
                   &picture->grids[row], &views[i]);
}

void picture_draw(struct picture *picture, enum picture_row row, const struct array *volume) {
    if (row == PICTURE_BEFORE) picture->window = window_of(volume);
    if (picture->window.black == picture->window.white) picture->window.black -= 1;
    draw_colour(picture, row, 0, volume);
    if (row == PICTURE_AFTER) write_png(picture);
}

void picture_overlay(struct picture *picture, enum picture_row row, const struct array *magenta,
                     const struct array *green) {
    for (int colour = 0; colour < 3; colour++)
        draw_colour(picture, row, colour, colour == 1 ? green : magenta);
    if (row == PICTURE_AFTER) write_png(picture);
}
