#include <sys/param.h>

#include "filename.h"
#include "image.h"
#include "jobs.h"
#include "report.h"

/* Voxels are converted a slab at a time, which threads share in parts. */
enum { PART_VOXELS = 1 << 16, SLAB_VOXELS = 32 * PART_VOXELS };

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

static void convert(const struct voxel_type *type, char *stored, const struct array *array,
                    int64_t first, int64_t count) {
    if (count <= PART_VOXELS) {
        voxels_convert(type, stored, array->format.type, array_at(array, first), count, NULL);
        return;
    }
#pragma omp parallel for schedule(dynamic) num_threads(jobs_threads())
    for (int64_t i = 0; i < count; i += PART_VOXELS)
        voxels_convert(type, stored + i * type->bytes, array->format.type,
                       array_at(array, first + i), MIN(PART_VOXELS, count - i), NULL);
}

void writer_write(struct writer *writer, const struct array *array) {
    const int bytes = writer->type->bytes;
    if (array->format.type == writer->type) {
        output_write(writer->voxels, array->host, (size_t)(array->count * bytes));
        return;
    }
    SCOPED_MEMORY char *stored = allocate_bytes((size_t)(MIN(SLAB_VOXELS, array->count) * bytes));
    for (int64_t first = 0; first < array->count; first += SLAB_VOXELS) {
        const int64_t count = MIN(SLAB_VOXELS, array->count - first);
        convert(writer->type, stored, array, first, count);
        output_write(writer->voxels, stored, (size_t)(count * bytes));
    }
}
