#include "preview.h"

#include <png.h>

#include "filename.h"
#include "report.h"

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

struct preview preview_open(const char *path, const struct backend *backend,
                            const struct grid *before, const struct grid *after,
                            enum preview_kind kind) {
    if (!filename_ends_with(path, ".png")) fail_usage(path, "the name must end in .png");
    struct preview preview = {backend,
                              path,
                              output_open(path, false),
                              {*before, *after},
                              .order = kind != PREVIEW_LABELS,
                              .range = {0, kind == PREVIEW_COLOURS ? UINT8_MAX : 1},
                              .colours =
                                  kind == PREVIEW_COLOURS || kind == PREVIEW_OVERLAY ? 3 : 1};
    for (int row = 0; row < 2; row++) {
        const struct grid *grid = &preview.grids[row];
        struct view views[3];
        int count = find_views(grid, views), width = MARGIN + count * (PANEL + MARGIN);
        if (width > preview.width) preview.width = width;
        for (int i = 0; i < 2 * count; i++) {
            int d = views[i / 2].axis[i % 2];
            double extent = (double)grid->shape[d] * matrix_column_length(grid->to_world, d);
            preview.pixel_size = fmax(preview.pixel_size, extent / PANEL);
        }
    }
    preview.pixels = allocate_zeros((size_t)HEIGHT * preview.colours, (size_t)preview.width);
    return preview;
}

void preview_free(struct preview *preview) {
    free(preview->pixels);
}

/* Of the voxels' first component. */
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
                      array_get(volume, (start + i * strides[across] + j * strides[up]) *
                                            volume->components));
    return slice;
}

/* Aligns the centres of the panel and the slice. Rows of pixels run downwards. */
static matrix pixels_to_slice(const struct grid *grid, const struct view *view, double pixel_size) {
    matrix map = matrix_identity();
    for (int d = 0; d < 2; d++) {
        double step = pixel_size / matrix_column_length(grid->to_world, view->axis[d]);
        map.m[d][d] = view->flipped[d] == (d == 1) ? step : -step;
        map.m[d][3] = ((double)(grid->shape[view->axis[d]] - 1) - map.m[d][d] * (PANEL - 1)) / 2;
    }
    return map;
}

static void draw_panel(const struct preview *preview, uint8_t *corner, const struct array *volume,
                       const struct grid *grid, const struct view *view) {
    SCOPED_ARRAY struct array slice = middle_slice(volume, grid, view);
    SCOPED_ARRAY struct array panel = array_make(slice.format, (int64_t[]){PANEL, PANEL}, 1);
    const ff_affine to_slice = matrix_to_affine(pixels_to_slice(grid, view, preview->pixel_size));
    const ff_chain identity = ff_chain_make(2, NULL, 0);
    ff_warping warping = ff_warping_make(ff_affine_identity(), to_slice, preview->order);
    warping.fill = preview->range.low;
    array_upload(&slice);
    require(
        ff_warp(preview->backend->ctx, TENSOR(&panel), TENSOR(&slice), &identity, &warping, NULL));
    array_download(&panel);
    for (int i = 0; i < PANEL * PANEL; i++) {
        double level = (array_get(&panel, i) - preview->range.low) /
                       (preview->range.high - preview->range.low);
        corner[(ptrdiff_t)(i / PANEL * preview->width + i % PANEL) * preview->colours] =
            (uint8_t)lrint(255 * fmin(fmax(level, 0), 1));
    }
}

static void draw_caption(const struct preview *preview, uint8_t *corner, enum preview_row row) {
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
                corner[(ptrdiff_t)(y * preview->width + x) * preview->colours] = 200;
}

static void write_png(const struct preview *preview) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)preview->width,
                       .height = HEIGHT,
                       .format = preview->colours == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    SCOPED_MEMORY void *encoded = allocate_zeros(size, 1);
    if (!png_image_write_to_memory(&image, encoded, &size, 0, preview->pixels, 0, NULL))
        fail(preview->path, "cannot encode: %s", image.message);
    output_write(preview->output, encoded, size);
}

static void draw_colour(struct preview *preview, enum preview_row row, int colour,
                        const struct array *volume) {
    const ptrdiff_t pixel = preview->colours, line = pixel * preview->width;
    uint8_t *corner = preview->pixels + line * ROW_HEIGHT * row + pixel * MARGIN + colour;
    draw_caption(preview, corner + line * MARGIN, row);
    struct view views[3];
    int count = find_views(&preview->grids[row], views);
    for (ptrdiff_t i = 0; i < count; i++)
        draw_panel(preview, corner + line * CAPTION + pixel * i * (PANEL + MARGIN), volume,
                   &preview->grids[row], &views[i]);
}

static void draw_grey(struct preview *preview, enum preview_row row, const struct array *volume) {
    if (row == PREVIEW_BEFORE) preview->range = robust_range(volume);
    if (preview->range.low == preview->range.high) preview->range.low -= 1;
    draw_colour(preview, row, 0, volume);
}

static void draw_magnitude(struct preview *preview, enum preview_row row,
                           const struct array *volume) {
    SCOPED_ARRAY struct array magnitude = array_make(volume->format, volume->shape, 1);
    for (int64_t i = 0; i < magnitude.count; i++)
        array_set(&magnitude, i, hypot(array_get(volume, 2 * i), array_get(volume, 2 * i + 1)));
    draw_grey(preview, row, &magnitude);
}

static void draw_rgb(struct preview *preview, enum preview_row row, const struct array *volume) {
    for (int colour = 0; colour < 3; colour++) {
        struct array from_colour = *volume;
        from_colour.host = array_at(volume, colour);
        draw_colour(preview, row, colour, &from_colour);
    }
}

void preview_draw(struct preview *preview, enum preview_row row, const struct array *volume) {
    if (volume->components == 1)
        draw_grey(preview, row, volume);
    else if (volume->components == 2)
        draw_magnitude(preview, row, volume);
    else
        draw_rgb(preview, row, volume);
    if (row == PREVIEW_AFTER) write_png(preview);
}

void preview_overlay(struct preview *preview, enum preview_row row, const struct array *magenta,
                     const struct array *green) {
    for (int colour = 0; colour < 3; colour++)
        draw_colour(preview, row, colour, colour == 1 ? green : magenta);
    if (row == PREVIEW_AFTER) write_png(preview);
}
