#include <sys/param.h>
#include <unistd.h>

#include "filename.h"
#include "image.h"
#include "loading.h"
#include "mapping.h"
#include "report.h"

enum { CHECK_STEP_BYTES = 1 << 20 };

/* The other half of a pair may be gzipped when this one is not, or the reverse. */
static char *find_in_pair(const char *path, const char *extension) {
    char *name = filename_in_pair(path, extension);
    if (filename_has_extension(path, extension) || access(name, F_OK) == 0) return name;
    char *other = filename_toggle_gz(name);
    const bool found = access(other, F_OK) == 0;
    free(found ? name : other);
    return found ? other : name;
}

struct input open_header_file(const char *path) {
    SCOPED_MEMORY char *hdr = filename_is_pair(path) ? find_in_pair(path, ".hdr") : NULL;
    return input_open(hdr ? hdr : path);
}

struct reader reader_from_input(const char *path, struct input input, enum xform xform) {
    struct header header = header_read(&input, xform);
    if (header.paired) {
        input_finish(&input);
        input_close(&input);
        SCOPED_MEMORY char *img = find_in_pair(path, ".img");
        input = input_open_bare(img, header_data_end(&header));
    }
    input_expect(&input, header_data_end(&header));
    input_skip_to(&input, header.raw.vox_offset);
    return (struct reader){path, header, input, header.volumes * header_volume_values(&header),
                           NULL};
}

struct reader reader_open(const char *path, enum xform xform) {
    return reader_from_input(path, open_header_file(path), xform);
}

void reader_require_real(const struct reader *reader, const char *use) {
    const struct compound_type *compound = reader->header.compound;
    if (compound) fail(reader->path, "holds %s voxels, which cannot %s", compound->name, use);
}

void reader_require_right_angles(const struct reader *reader, const bool is_used[3],
                                 double max_cosine, const char *needs, const char *warp_options) {
    const struct grid *grid = &reader->header.grid;
    for (int a = 0, b = 2; a < 3; b = a++) {
        if (!is_used[a] || !is_used[b] || grid->shape[a] == 1 || grid->shape[b] == 1) continue;
        const double cosine = grid_cosine(grid, a, b);
        if (fabs(cosine) > max_cosine)
            fail(reader->path,
                 "has axes at %.1f degrees, but %s right angles; first resample it with "
                 "'fastfields warp %s' an image that is not sheared",
                 acos(cosine) * 180 / M_PI, needs, warp_options);
    }
}

void reader_read(struct reader *reader, struct array *array) {
    const struct decoder decoder =
        decoder_make(&reader->header, reader->path, array->format.type, NULL);
    reader->values_left -= array->count;
    struct loading loading;
    loading_start(&loading, &reader->voxels, &decoder, array->host, array->count,
                  reader->values_left == 0);
    loading_wait(&loading);
}

struct batches {
    struct decoder decoder;
    struct loading loading;
    /* The batch that the caller has, and the next. Each is in its array, or else in its mapping. */
    struct array array;
    void *next_host; /* NULL unless it reads ahead */
    struct mapping *mapping, *next_mapping;
    bool has_started_next;
};

static int64_t next_count(const struct reader *reader) {
    return MIN(reader->batches->array.count, reader->values_left);
}

static void start_batch(struct reader *reader, void *host) {
    struct batches *batches = reader->batches;
    struct input *input = &reader->voxels;
    const int bytes = batches->decoder.stored->bytes;
    const int64_t count = next_count(reader), offset = input_offset(input), size = count * bytes;
    batches->has_started_next = true;
    if (size >= SMALL_READ_BYTES && decoder_is_identity(&batches->decoder) &&
        input_is_seekable(input) && offset % bytes == 0)
        batches->next_mapping = mapping_open(input, offset, (size_t)size);
    if (batches->next_mapping)
        input_skip_to(input, offset + size);
    else
        loading_start(&batches->loading, input, &batches->decoder, host, count,
                      count == reader->values_left);
}

void reader_start(struct reader *reader, struct format format, int64_t volumes,
                  const struct voxel_type *id_type) {
    struct batches *batches = reader->batches = allocate_zeros(1, sizeof *batches);
    batches->decoder = decoder_make(&reader->header, reader->path, format.type, id_type);
    batches->array =
        array_make_compound(format, reader->header.grid.shape, MIN(volumes, reader->header.volumes),
                            header_components(&reader->header));
    if (jobs_threads() > 1 && batches->array.count < reader->values_left)
        batches->next_host = allocate_bytes((size_t)(batches->array.count * format.type->bytes));
    start_batch(reader, batches->next_host ? batches->next_host : batches->array.host);
}

struct array reader_next(struct reader *reader) {
    struct batches *batches = reader->batches;
    struct array *array = &batches->array;
    mapping_close(batches->mapping);
    if (!batches->has_started_next) start_batch(reader, array->host);
    loading_wait(&batches->loading);
    batches->has_started_next = false;
    batches->mapping = batches->next_mapping;
    batches->next_mapping = NULL;
    if (batches->next_host) {
        void *loaded = batches->next_host;
        batches->next_host = array->host;
        array->host = loaded;
    }
    struct array batch =
        array_channels(array, 0, next_count(reader) / header_volume_values(&reader->header));
    if (batches->mapping) batch.host = mapping_data(batches->mapping);
    reader->values_left -= batch.count;
    if (batches->next_host && reader->values_left > 0) start_batch(reader, batches->next_host);
    return batch;
}

void reader_close(struct reader *reader) {
    struct batches *batches = reader->batches;
    if (batches) {
        loading_wait(&batches->loading);
        mapping_close(batches->mapping);
        mapping_close(batches->next_mapping);
        array_free(&batches->array);
        free(batches->next_host);
        free(batches);
    }
    input_close(&reader->voxels);
    header_free(&reader->header);
}

/* It goes in short steps, so that every other job comes first. */
static bool check_rest(void *argument) {
    struct reader *reader = argument;
    const int64_t end = header_data_end(&reader->header);
    input_skip_to(&reader->voxels, MIN(input_offset(&reader->voxels) + CHECK_STEP_BYTES, end));
    if (input_offset(&reader->voxels) < end) return true;
    input_finish(&reader->voxels);
    reader_close(reader);
    free(reader);
    return false;
}

struct grid read_grid(const char *path, enum xform xform) {
    struct reader *reader = allocate_bytes(sizeof *reader);
    *reader = reader_open(path, xform);
    const struct grid grid = reader->header.grid;
    job_detach(check_rest, reader);
    return grid;
}
