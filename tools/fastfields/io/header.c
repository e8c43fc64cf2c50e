#include "header.h"

#include "filename.h"
#include "foreign.h"
#include "report.h"

enum { NIFTI1_BYTES = 348, NIFTI2_BYTES = 540 };
enum { FIRST_CIFTI_INTENT = 3000, LAST_CIFTI_INTENT = 3099 };
_Static_assert(sizeof(nifti_1_header) == NIFTI1_BYTES && sizeof(nifti_2_header) == NIFTI2_BYTES,
               "the header structs must match the file layout");

/* The fields that mean the same in both versions. */
/* clang-format off */
#define SHARED_FIELDS(SCALAR, ARRAY)                                                     \
    ARRAY(dim) ARRAY(pixdim) SCALAR(xyzt_units) SCALAR(toffset)                          \
    SCALAR(dim_info) SCALAR(slice_code) SCALAR(slice_start) SCALAR(slice_end)            \
    SCALAR(slice_duration)                                                               \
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

static void clear_slice_timing(nifti_2_header *raw) {
    raw->slice_duration = 0;
    raw->slice_start = raw->slice_end = raw->slice_code = 0;
    raw->dim_info = 0;
}

/* The start of a file. */
union start {
    uint32_t size;
    nifti_1_header version_1;
    nifti_2_header version_2;
    char bytes[NIFTI2_BYTES];
};

static bool has_size(const union start *start, uint32_t size) {
    return start->size == size || start->size == __builtin_bswap32(size);
}

bool input_is_image(struct input *input) {
    if (filename_is_image(input->path)) return true;
    union start start = {0};
    input_peek(input, &start.size, sizeof start.size);
    return has_size(&start, NIFTI1_BYTES) || has_size(&start, NIFTI2_BYTES);
}

static bool is_magic(const char *magic, char version) {
    return magic[0] == 'n' && (magic[1] == '+' || magic[1] == 'i') && magic[2] == version &&
           !magic[3];
}

/* The size field may be wrong, so dim[0] also tells the byte order. */
static struct header from_version_1(nifti_1_header raw) {
    const uint16_t axes = (uint16_t)raw.dim[0];
    const bool swapped = (axes > 7 && __builtin_bswap16(axes) <= 7) ||
                         raw.sizeof_hdr == (int)__builtin_bswap32(NIFTI1_BYTES);
    if (swapped) swap_nifti_header(&raw, 1);
    struct header header = {widen(&raw),
                            .version = is_magic(raw.magic, '1') || is_magic(raw.magic, '2'),
                            .swapped = swapped, .paired = memcmp(raw.magic, "n+1", 4) != 0};
    if (header.version == 0) { /* Analyze keeps other things in these bytes */
        header.raw.sform_code = header.raw.qform_code = 0;
        header.raw.xyzt_units = header.raw.intent_code = 0;
        memset(header.raw.intent_name, 0, sizeof header.raw.intent_name);
        clear_slice_timing(&header.raw);
    }
    return header;
}

static struct header from_version_2(nifti_2_header raw) {
    const bool swapped = raw.sizeof_hdr != NIFTI2_BYTES;
    if (swapped) swap_nifti_header(&raw, 2);
    return (struct header){raw, .version = 2, .swapped = swapped, .paired = raw.magic[1] == 'i'};
}

/* Either the size field or the magic string identifies version 1, as Analyze has no magic. */
static struct header read_struct(struct input *input) {
    union start start = {.bytes = {0}};
    size_t size = input_read_some(input, &start, NIFTI1_BYTES);
    if (has_size(&start, NIFTI2_BYTES) && is_magic(start.version_2.magic, '2')) {
        input_read(input, start.bytes + size, NIFTI2_BYTES - size, "header");
        return from_version_2(start.version_2);
    }
    if (!has_size(&start, NIFTI1_BYTES) && !is_magic(start.version_1.magic, '1')) {
        size += input_read_some(input, start.bytes + size, FOREIGN_BYTES - size);
        refuse_foreign_format(input->path, &start, size);
        if (size >= sizeof start.size) fail(input->path, "not a NIfTI file");
    }
    input_read(input, start.bytes + size, NIFTI1_BYTES - size, "header");
    return from_version_1(start.version_1);
}

static void refuse_cifti(const nifti_2_header *raw, const char *path) {
    if (raw->intent_code >= FIRST_CIFTI_INTENT && raw->intent_code <= LAST_CIFTI_INTENT)
        fail(path, "is a CIFTI file, which holds a matrix and not a grid of voxels; take out its "
                   "volume with wb_command -cifti-separate");
}

/* Writers leave the lengths of axes that they do not use at 0. */
static void repair_dimensions(nifti_2_header *raw, const char *path) {
    if (raw->dim[0] >= 3 && raw->dim[3] == 0)
        report_warning(path, "dim[3] is 0; reading one slice, as ITK does");
    while (raw->dim[0] > 3 && raw->dim[raw->dim[0]] < 1) raw->dim[0]--;
    for (int d = 1; d <= 7; d++)
        if (d > raw->dim[0] || (d == 3 && raw->dim[d] == 0) || (d > 3 && raw->dim[d] < 1))
            raw->dim[d] = 1;
}

static void check_dimensions(struct header *header, const char *path) {
    nifti_2_header *raw = &header->raw;
    if (raw->dim[0] < 1 || raw->dim[0] > 7)
        fail(path, "dim[0] is %" PRId64 ", expected 1 to 7", raw->dim[0]);
    repair_dimensions(raw, path);
    int64_t count = 1;
    for (int d = 1; d <= 7; d++) {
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
    header->compound = compound_type_from_code(raw->datatype);
    header->type =
        voxel_type_from_code(header->compound ? header->compound->component_code : raw->datatype);
    if (!header->type)
        fail(path, "datatype %d (%s) is not supported", raw->datatype,
             nifti_datatype_string(raw->datatype));
    if (raw->vox_offset < 0 || raw->vox_offset > FF_MAX_ELEMENTS)
        fail(path, "vox_offset is negative, too large or not a number");
}

/* The NIfTI standard treats an offset inside the header as the first byte after the extension flag.
 * Some writers leave out the flag, which the file's size shows. */
static void repair_offset(struct header *header, const struct input *input) {
    const int64_t header_end = input_offset(input);
    if (header->paired || header->raw.vox_offset >= header_end + EXTENSION_FLAG_BYTES) return;
    header->raw.vox_offset = header_end;
    if (!input_is_seekable(input) || input->file_size != header_data_end(header))
        header->raw.vox_offset += EXTENSION_FLAG_BYTES;
}

/* The NIfTI standard ignores the scaling of colours. */
static void check_scaling(struct header *header, const char *path) {
    nifti_2_header *raw = &header->raw;
    if (header_has_colours(header) || raw->scl_slope == 0 || !isfinite(raw->scl_slope)) {
        raw->scl_slope = 1;
        raw->scl_inter = 0;
    }
    if (isnan(raw->scl_inter)) raw->scl_inter = 0;
    if (isinf(raw->scl_inter)) fail(path, "scl_slope is set, but scl_inter is infinite");
}

struct header header_read(struct input *input, enum xform xform) {
    struct header header = read_struct(input);
    header.paired &= filename_is_pair(input->path);
    refuse_cifti(&header.raw, input->path);
    check_dimensions(&header, input->path);
    check_storage(&header, input->path);
    check_scaling(&header, input->path);
    header.grid = grid_from_header(&header.raw, xform, input->path);
    repair_offset(&header, input);
    if (header.version > 0)
        header.extensions = extensions_read(
            input, header.paired ? INT64_MAX : header.raw.vox_offset, header.swapped);
    return header;
}

void header_free(struct header *header) {
    free(header->extensions.records);
}

struct header header_derive(const struct header *source, const struct grid *grid,
                            const struct voxel_type *type) {
    struct header header = {source->raw, *grid, type, .volumes = source->volumes,
                            .extensions = source->extensions};
    nifti_2_header *raw = &header.raw;
    grid_to_header(grid, raw);
    for (int d = 1; d <= 3; d++)
        if (raw->dim[d] > 1 && raw->dim[0] < d) raw->dim[0] = d;
    if (source->compound) header.compound = compound_type_with(source->compound, type);
    raw->datatype = (int16_t)(header.compound ? header.compound->code : type->code);
    raw->bitpix = (int16_t)(8 * type->bytes * header_components(&header));
    raw->scl_slope = 1;
    raw->scl_inter = 0;
    const bool is_unchanged = grids_match(grid, &source->grid);
    /* Other extensions than comments can describe voxels or slices, as AFNI's and DICOM's do. */
    if (!is_unchanged) header.extensions.only_comments = true;
    const int slice_axis = DIM_INFO_TO_SLICE_DIM(raw->dim_info) - 1;
    if (!is_unchanged && (slice_axis < 0 || !grids_share_slices(grid, &source->grid, slice_axis)))
        clear_slice_timing(raw);
    return header;
}

struct header header_make(const struct grid *grid, const struct voxel_type *type, int channels) {
    struct header blank = {.raw = {.dim = {channels > 1 ? 5 : 3, 1, 1, 1, 1, channels, 1, 1},
                                   .pixdim = {1, 1, 1, 1, 1, 1, 1, 1},
                                   .intent_code = channels > 1 ? NIFTI_INTENT_VECTOR : 0},
                           .volumes = channels};
    return header_derive(&blank, grid, type);
}

/* Its vox_offset is a float. */
static bool fits_version_1(const nifti_2_header *raw, int64_t extension_bytes) {
    for (int d = 1; d <= 7; d++)
        if (raw->dim[d] > INT16_MAX) return false;
    return extension_bytes < 1 << 27;
}

void header_write(const struct header *header, struct output *output, bool paired) {
    const int64_t extension_bytes = extensions_bytes(&header->extensions);
    if (fits_version_1(&header->raw, extension_bytes)) {
        nifti_1_header raw = narrow(&header->raw);
        raw.vox_offset = paired ? 0 : (float)(NIFTI1_BYTES + extension_bytes);
        memcpy(raw.magic, paired ? "ni1" : "n+1", sizeof raw.magic);
        output_write(output, &raw, sizeof raw);
    } else {
        nifti_2_header raw = header->raw;
        raw.sizeof_hdr = NIFTI2_BYTES;
        raw.vox_offset = paired ? 0 : NIFTI2_BYTES + extension_bytes;
        memcpy(raw.magic, paired ? "ni2\0\r\n\032\n" : "n+2\0\r\n\032\n", sizeof raw.magic);
        output_write(output, &raw, sizeof raw);
    }
    extensions_write(&header->extensions, output);
}

bool header_has_labels(const struct header *header) {
    const int intent = header->raw.intent_code;
    return !header->compound && (intent == NIFTI_INTENT_LABEL || intent == NIFTI_INTENT_NEURONAME);
}

bool header_has_colours(const struct header *header) {
    return header->compound && header->compound->is_colour;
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

int header_components(const struct header *header) {
    return header->compound ? header->compound->components : 1;
}

int64_t header_volume_values(const struct header *header) {
    return grid_voxels(&header->grid) * header_components(header);
}

int64_t header_data_end(const struct header *header) {
    return header->raw.vox_offset +
           header->volumes * header_volume_values(header) * header->type->bytes;
}
