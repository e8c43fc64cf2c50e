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
    return (struct reader){path, header, input, header.volumes * grid_voxels(&header.grid), NULL};
}

struct batches {
    struct array array;
    const struct voxel_type *id_type;
};

void reader_close(struct reader *reader) {
    if (reader->batches) array_free(&reader->batches->array);
    free(reader->batches);
    input_close(&reader->voxels);
}

static void read_stored(struct reader *reader, void *stored, int length) {
    int bytes = reader->header.type->bytes;
    input_read(&reader->voxels, stored, (size_t)length * (size_t)bytes, "voxels");
    if (reader->header.swapped && bytes > 1) nifti_swap_Nbytes(length, bytes, stored);
    reader->voxels_left -= length;
    if (reader->voxels_left == 0) input_finish(&reader->voxels);
}

/* A double would round an id of 2^53 or more, so it is copied bit for bit, between 64-bit integer
 * types only. */
static void copy_large_id(const struct reader *reader, void *to, const int64_t *bits,
                          const struct voxel_type *written) {
    const struct voxel_type *type = reader->header.type;
    if (!type->is_integer || header_is_scaled(&reader->header))
        fail(reader->path, "holds ids of 2^53 or more, which are exact only as unscaled integers");
    if (!written->is_integer || written->bytes < 8 || (written != type && *bits < 0))
        fail(reader->path, "holds ids of 2^53 or more, which %s cannot store; see --dtype",
             written->name);
    memcpy(to, bits, sizeof *bits);
}

static void store_ids(const struct reader *reader, struct array *array, int64_t start,
                      const void *stored, const double *ids, int length,
                      const struct voxel_type *written) {
    voxels_encode(array->format.type, array_at(array, start), ids, length);
    for (int i = 0; i < length; i++) {
        if (!isfinite(ids[i]) || ids[i] != rint(ids[i]))
            fail(reader->path, "holds the value %.9g, but labels must be whole numbers", ids[i]);
        if (fabs(ids[i]) >= 0x1p53)
            copy_large_id(reader, array_at(array, start + i), (const int64_t *)stored + i, written);
        else if (!voxel_type_holds(written, ids[i]))
            fail(reader->path, "holds the value %.17g, which %s cannot store; see --dtype", ids[i],
                 written->name);
    }
}

/* `id_type` is NULL unless the voxels are labels. */
static void read_runs(struct reader *reader, struct array *array,
                      const struct voxel_type *id_type) {
    const struct header *header = &reader->header;
    const struct voxel_type *type = array->format.type;
    bool as_stored =
        type == header->type && !header_is_scaled(header) && (!id_type || id_type == type);
    SCOPED_MEMORY void *stored = allocate_zeros(RUN, sizeof(int64_t));
    SCOPED_MEMORY double *values = allocate_zeros(RUN, sizeof *values);
    for (int64_t start = 0; start < array->count; start += RUN) {
        int length = run_length(array->count - start);
        read_stored(reader, as_stored ? array_at(array, start) : stored, length);
        if (as_stored) continue;
        voxels_decode(header->type, values, stored, length);
        for (int i = 0; i < length; i++)
            values[i] = values[i] * header->raw.scl_slope + header->raw.scl_inter;
        if (id_type)
            store_ids(reader, array, start, stored, values, length, id_type);
        else
            voxels_encode(type, array_at(array, start), values, length);
    }
}

void reader_read(struct reader *reader, struct array *array) {
    read_runs(reader, array, NULL);
}

void reader_start(struct reader *reader, struct format format, int64_t volumes,
                  const struct voxel_type *id_type) {
    reader->batches = allocate_zeros(1, sizeof *reader->batches);
    *reader->batches =
        (struct batches){array_make(format, reader->header.grid.shape, volumes), id_type};
}

struct array reader_next(struct reader *reader) {
    struct array batch = reader->batches->array;
    if (batch.count > reader->voxels_left)
        batch = array_channels(&batch, 0, reader->voxels_left / batch.strides[batch.format.ndim]);
    read_runs(reader, &batch, reader->batches->id_type);
    return batch;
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
        const void *run = array_at(array, start);
        if (array->format.type != writer->type) {
            voxels_decode(array->format.type, values, run, length);
            voxels_encode(writer->type, stored, values, length);
            run = stored;
        }
        output_write(writer->voxels, run, (size_t)length * bytes);
    }
}
