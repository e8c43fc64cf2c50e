#include "image.h"

#include "filename.h"
#include "report.h"

/* Voxels are converted in runs that stay in the cache. */
enum { RUN = 1 << 15 };

static int run_length(int64_t left) {
    return left < RUN ? (int)left : RUN;
}

static struct input open_in_pair(const char *path, const char *extension) {
    SCOPED_MEMORY char *name = filename_in_pair(path, extension);
    return input_open(name);
}

struct reader reader_open(const char *path, enum xform xform) {
    struct input input = filename_is_pair(path) ? open_in_pair(path, ".hdr") : input_open(path);
    struct header header = header_read(&input, xform);
    if (header.paired) {
        if (!filename_is_pair(path))
            fail(path, "its magic string is not that of a single NIfTI file, and its name is not "
                       "that of a .hdr and .img pair");
        input_finish(&input);
        input_close(&input);
        input = open_in_pair(path, ".img");
    }
    input_expect(&input, header_data_end(&header));
    input_skip_to(&input, header.raw.vox_offset);
    return (struct reader){path, header, input, header.volumes * grid_voxels(&header.grid)};
}

void reader_close(struct reader *reader) {
    input_close(&reader->voxels);
}

void reader_read(struct reader *reader, struct array *array) {
    const struct voxel_type *type = reader->header.type;
    double slope = reader->header.raw.scl_slope, intercept = reader->header.raw.scl_inter;
    SCOPED_MEMORY void *stored = allocate_zeros(RUN, (size_t)type->bytes);
    SCOPED_MEMORY double *values = allocate_zeros(RUN, sizeof *values);
    for (int64_t start = 0; start < array->count; start += RUN) {
        int length = run_length(array->count - start);
        input_read(&reader->voxels, stored, (size_t)length * (size_t)type->bytes, "voxels");
        if (reader->header.swapped && type->bytes > 1)
            nifti_swap_Nbytes(length, type->bytes, stored);
        voxels_decode(type, values, stored, length);
        for (int i = 0; i < length; i++) array_set(array, start + i, values[i] * slope + intercept);
    }
    reader->voxels_left -= array->count;
    if (reader->voxels_left == 0) input_finish(&reader->voxels);
}

struct grid read_grid(const char *path, enum xform xform) {
    SCOPED_READER struct reader reader = reader_open(path, xform);
    input_skip_to(&reader.voxels, header_data_end(&reader.header));
    input_finish(&reader.voxels);
    return reader.header.grid;
}

static struct output *create(const char *path) {
    return output_open(path, filename_ends_with(path, ".gz"));
}

static struct output *create_in_pair(const char *path, const char *extension) {
    SCOPED_MEMORY char *name = filename_in_pair(path, extension);
    return create(name);
}

struct writer writer_open(const char *path, const struct header *header) {
    if (!filename_is_image(path))
        fail_usage(path, "the name of an output image must end in .nii, .nii.gz, .hdr or .img");
    bool paired = filename_is_pair(path);
    struct output *output = paired ? create_in_pair(path, ".hdr") : create(path);
    header_write(header, output, paired);
    return (struct writer){header->type, paired ? create_in_pair(path, ".img") : output};
}

void writer_write(struct writer *writer, const struct array *array) {
    size_t bytes = (size_t)writer->type->bytes;
    SCOPED_MEMORY void *stored = allocate_zeros(RUN, bytes);
    SCOPED_MEMORY double *values = allocate_zeros(RUN, sizeof *values);
    for (int64_t start = 0; start < array->count; start += RUN) {
        int length = run_length(array->count - start);
        for (int i = 0; i < length; i++) values[i] = array_get(array, start + i);
        voxels_encode(writer->type, stored, values, length);
        output_write(writer->voxels, stored, (size_t)length * bytes);
    }
}
