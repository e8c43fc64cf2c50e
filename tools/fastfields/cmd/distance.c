/* fastfields distance: the exact Euclidean distance transform of a mask, in millimetres. */
#include "backend.h"
#include "io/image.h"
#include "report.h"
#include "subcommands.h"

enum { SIGNED, OUTSIDE };

/* The cosine between two axes that changes a distance by a thousandth. */
#define MAX_SHEAR 2e-3

static ff_measuring measuring_of(const struct reader *in) {
    const struct grid *grid = &in->header.grid;
    ff_measuring measuring = ff_measuring_make(3);
    for (int d = 0; d < 3; d++) {
        measuring.axis[d] = d;
        measuring.spacing[d] = matrix_column_length(grid->to_world, d);
    }
    reader_require_right_angles(in, (bool[]){true, true, true}, MAX_SHEAR, "distances need",
                                "--labels --like");
    return measuring;
}

/* NaN is background, as it is in SPM's masked images. Returns how many voxels are set. */
static int64_t read_mask(struct reader *in, struct array *mask, bool inverts) {
    const struct format host = {{kDLCPU, 0}, 1, voxel_type_real(true)};
    SCOPED_ARRAY struct array slice = array_make(host, (int64_t[]){mask->strides[2]}, 1);
    int64_t set = 0;
    for (uint8_t *to = mask->host; to < (uint8_t *)mask->host + mask->count;) {
        reader_read(in, &slice);
        for (int64_t i = 0; i < slice.count; i++)
            set += *to++ = (fabs(((const double *)slice.host)[i]) > 0) != inverts;
    }
    array_upload(mask);
    return set;
}

static void distance(const struct arguments *arguments) {
    const char *const *option = arguments->option;
    if (option[SIGNED] && option[OUTSIDE]) fail_usage("--outside", "cannot go with --signed");
    SCOPED_BACKEND struct backend backend = backend_open(arguments->device, arguments->threads);
    SCOPED_READER struct reader in = reader_open(arguments->files[0], arguments->xform);
    reader_require_real(&in, "be a mask");
    ff_measuring measuring = measuring_of(&in);
    measuring.features = option[SIGNED] ? FF_FEATURES_SIGNED : FF_FEATURES_ZEROS;
    struct header header = header_derive(&in.header, &in.header.grid, voxel_type_real(false));
    header.raw.intent_code = 0;
    header.raw.cal_min = header.raw.cal_max = 0;
    struct writer writer = writer_open(arguments->files[1], &header);

    require_memory(in.path, "its voxels", 5 * (double)grid_voxels(&header.grid));
    const struct format bytes = {backend.device, 3, voxel_type_from_name("uint8", NULL)};
    SCOPED_ARRAY struct array mask = array_make(bytes, header.grid.shape, 1),
                              out = array_make((struct format){backend.device, 3, header.type},
                                               header.grid.shape, 1);
    int64_t infinite = 0;
    for (int64_t volume = 0; volume < header.volumes; volume++) {
        const int64_t set = read_mask(&in, &mask, option[OUTSIDE]);
        infinite += set == mask.count || (set == 0 && option[SIGNED]);
        require(ff_distance_transform(backend.ctx, TENSOR(&out), NULL, TENSOR(&mask), &measuring));
        array_download(&out);
        writer_write(&writer, &out);
        report_progress("volume", volume + 1, header.volumes);
    }
    if (infinite)
        report_warning(in.path,
                       "has no surface in %" PRId64 " of %" PRId64
                       " volumes, where distances are infinite",
                       infinite, header.volumes);
}

const struct subcommand distance_subcommand = {
    .name = "distance",
    .files = "IN OUT",
    .min_files = 2,
    .max_files = 2,
    .summary = "Write the distance in millimetres from each voxel to the nearest zero",
    .options =
        {
            [SIGNED] = {"--signed", NULL,
                        "signed distance: positive outside the mask, negative inside"},
            [OUTSIDE] = {"--outside", NULL, "distance to the nearest nonzero voxel instead"},
        },
    .run = distance,
};
