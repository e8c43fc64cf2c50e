#include "header.h"

#include "report.h"

enum { NIFTI1_BYTES = 348, NIFTI2_BYTES = 540, EXTENSION_FLAG_BYTES = 4 };
_Static_assert(sizeof(nifti_1_header) == NIFTI1_BYTES && sizeof(nifti_2_header) == NIFTI2_BYTES,
               "the header structs must match the file layout");

/* The fields that mean the same in both versions, and that survive resampling. */
/* clang-format off */
#define SHARED_FIELDS(SCALAR, ARRAY)                                                     \
    ARRAY(dim) ARRAY(pixdim) SCALAR(xyzt_units) SCALAR(toffset)                          \
    SCALAR(datatype) SCALAR(bitpix) SCALAR(scl_slope) SCALAR(scl_inter)                  \
    SCALAR(intent_code) SCALAR(intent_p1) SCALAR(intent_p2) SCALAR(intent_p3)            \
    ARRAY(intent_name) ARRAY(descrip) ARRAY(aux_file) SCALAR(cal_min) SCALAR(cal_max)    \
    SCALAR(sform_code) ARRAY(srow_x) ARRAY(srow_y) ARRAY(srow_z)                         \
    SCALAR(qform_code) SCALAR(quatern_b) SCALAR(quatern_c) SCALAR(quatern_d)             \
    SCALAR(qoffset_x) SCALAR(qoffset_y) SCALAR(qoffset_z)
/* clang-format on */
#define COPY_SCALAR(field) to.field = (__typeof__(to.field))from->field;
#define COPY_ARRAY(field) \
    for (size_t i = 0; i < sizeof to.field / sizeof *to.field; i++) COPY_SCALAR(field[i])

static nifti_2_header widen(const nifti_1_header *from) {
    nifti_2_header to = {0};
    SHARED_FIELDS(COPY_SCALAR, COPY_ARRAY)
    to.vox_offset = fabsf(from->vox_offset) < 1e18F ? (int64_t)from->vox_offset : -1;
    return to;
}

static nifti_1_header narrow(const nifti_2_header *from) {
    nifti_1_header to = {.sizeof_hdr = NIFTI1_BYTES, .regular = 'r'};
    SHARED_FIELDS(COPY_SCALAR, COPY_ARRAY)
    return to;
}

/* Reads all that follows the size field. */
static void read_struct(struct input *input, void *raw, size_t size, int version, bool swapped) {
    input_read(input, (char *)raw + sizeof(int32_t), size - sizeof(int32_t), "header");
    if (swapped) swap_nifti_header(raw, version);
}

static void read_version_1(struct header *header, struct input *input) {
    nifti_1_header raw = {0};
    read_struct(input, &raw, sizeof raw, 1, header->swapped);
    header->raw = widen(&raw);
    header->paired = memcmp(raw.magic, "n+1", 4) != 0;
    header->version = !header->paired || memcmp(raw.magic, "ni1", 4) == 0;
    if (header->version == 0) { /* Analyze keeps other things in these bytes */
        header->raw.sform_code = header->raw.qform_code = 0;
        header->raw.xyzt_units = header->raw.intent_code = 0;
        memset(header->raw.intent_name, 0, sizeof header->raw.intent_name);
    }
}

static void read_version_2(struct header *header, struct input *input) {
    read_struct(input, &header->raw, sizeof header->raw, 2, header->swapped);
    header->version = 2;
    header->paired = memcmp(header->raw.magic, "n+2", 4) != 0;
    if (header->paired && memcmp(header->raw.magic, "ni2", 4) != 0)
        fail(input->path, "not a NIfTI file: its magic string is wrong");
}

static void check_dimensions(struct header *header, const char *path) {
    nifti_2_header *raw = &header->raw;
    if (raw->dim[0] < 1 || raw->dim[0] > 7)
        fail(path, "dim[0] is %" PRId64 ", expected 1 to 7", raw->dim[0]);
    int64_t count = 1;
    for (int d = 1; d <= 7; d++) {
        if (d > raw->dim[0]) raw->dim[d] = 1;
        if (raw->dim[d] < 1)
            fail(path, "dim[%d] is %" PRId64 ", expected 1 or more", d, raw->dim[d]);
        if (raw->dim[d] > FF_MAX_ELEMENTS / count)
            fail(path, "the header promises more than 2^48 voxels");
        count *= raw->dim[d];
    }
    header->volumes = raw->dim[4] * raw->dim[5] * raw->dim[6] * raw->dim[7];
}

static void check_storage(struct header *header, const char *path) {
    nifti_2_header *raw = &header->raw;
    header->type = voxel_type_from_code(raw->datatype);
    if (!header->type)
        fail(path, "datatype %d (%s) is not supported: voxels must be real numbers", raw->datatype,
             nifti_datatype_string(raw->datatype));
    if (raw->bitpix != 0 && raw->bitpix != 8 * header->type->bytes)
        fail(path, "bitpix is %d, which contradicts datatype %s", raw->bitpix, header->type->name);
    if (raw->vox_offset < 0 || raw->vox_offset > FF_MAX_ELEMENTS)
        fail(path, "vox_offset is negative, too large or not a number");

    /* The NIfTI standard treats an offset inside the header as the first byte after it. */
    int64_t first = (header->version == 2 ? NIFTI2_BYTES : NIFTI1_BYTES) + EXTENSION_FLAG_BYTES;
    if (!header->paired && raw->vox_offset < first) raw->vox_offset = first;
}

static void check_scaling(nifti_2_header *raw, const char *path) {
    if (raw->scl_slope == 0 || !isfinite(raw->scl_slope)) {
        raw->scl_slope = 1;
        raw->scl_inter = 0;
    }
    if (!isfinite(raw->scl_inter)) fail(path, "scl_slope is set, but scl_inter is not finite");
}

struct header header_read(struct input *input, enum xform xform) {
    uint32_t size = 0;
    input_read(input, &size, sizeof size, "header");
    struct header header = {.swapped = size != NIFTI1_BYTES && size != NIFTI2_BYTES};
    switch (header.swapped ? __builtin_bswap32(size) : size) {
    case NIFTI1_BYTES: read_version_1(&header, input); break;
    case NIFTI2_BYTES: read_version_2(&header, input); break;
    default: fail(input->path, "not a NIfTI file");
    }
    check_dimensions(&header, input->path);
    check_storage(&header, input->path);
    check_scaling(&header.raw, input->path);
    header.grid = grid_from_header(&header.raw, xform, input->path);
    return header;
}

struct header header_derive(const struct header *source, const struct grid *grid,
                            const struct voxel_type *type) {
    struct header header = {source->raw, *grid, type, .volumes = source->volumes};
    nifti_2_header *raw = &header.raw;
    grid_to_header(grid, raw);
    for (int d = 1; d <= 3; d++)
        if (raw->dim[d] > 1 && raw->dim[0] < d) raw->dim[0] = d;
    raw->datatype = (int16_t)type->code;
    raw->bitpix = (int16_t)(8 * type->bytes);
    raw->scl_slope = 1;
    raw->scl_inter = 0;
    /* Slice timing does not apply to resampled slices. */
    raw->slice_duration = 0;
    raw->slice_start = raw->slice_end = raw->slice_code = 0;
    raw->dim_info = 0;
    return header;
}

struct header header_make(const struct grid *grid, const struct voxel_type *type, int channels) {
    struct header blank = {.raw = {.dim = {channels > 1 ? 5 : 3, 1, 1, 1, 1, channels, 1, 1},
                                   .pixdim = {1, 1, 1, 1, 1, 1, 1, 1},
                                   .intent_code = channels > 1 ? NIFTI_INTENT_VECTOR : 0},
                           .volumes = channels};
    return header_derive(&blank, grid, type);
}

static bool fits_version_1(const nifti_2_header *raw) {
    for (int d = 1; d <= 7; d++)
        if (raw->dim[d] > INT16_MAX) return false;
    return true;
}

void header_write(const struct header *header, struct output *output, bool paired) {
    if (fits_version_1(&header->raw)) {
        nifti_1_header raw = narrow(&header->raw);
        raw.vox_offset = paired ? 0 : NIFTI1_BYTES + EXTENSION_FLAG_BYTES;
        memcpy(raw.magic, paired ? "ni1" : "n+1", sizeof raw.magic);
        output_write(output, &raw, sizeof raw);
    } else {
        nifti_2_header raw = header->raw;
        raw.sizeof_hdr = NIFTI2_BYTES;
        raw.vox_offset = paired ? 0 : NIFTI2_BYTES + EXTENSION_FLAG_BYTES;
        memcpy(raw.magic, paired ? "ni2\0\r\n\032\n" : "n+2\0\r\n\032\n", sizeof raw.magic);
        output_write(output, &raw, sizeof raw);
    }
    static const char no_extensions[EXTENSION_FLAG_BYTES];
    output_write(output, no_extensions, sizeof no_extensions);
}

bool header_has_labels(const struct header *header) {
    return header->raw.intent_code == NIFTI_INTENT_LABEL ||
           header->raw.intent_code == NIFTI_INTENT_NEURONAME;
}

void header_mark_labels(struct header *header) {
    if (header_has_labels(header)) return;
    nifti_2_header *raw = &header->raw;
    raw->intent_code = NIFTI_INTENT_LABEL;
    raw->intent_p1 = raw->intent_p2 = raw->intent_p3 = 0;
    memset(raw->intent_name, 0, sizeof raw->intent_name);
}

bool header_is_scaled(const struct header *header) {
    return header->raw.scl_slope != 1 || header->raw.scl_inter != 0;
}

int64_t header_data_end(const struct header *header) {
    return header->raw.vox_offset +
           header->volumes * grid_voxels(&header->grid) * header->type->bytes;
}
