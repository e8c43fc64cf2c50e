#include "loading.h"

#include <sys/param.h>

#include "scoped.h"

/* Voxels that need decoding pass through a buffer that stays in the cache. */
enum { CHUNK_BYTES = 1 << 18 };

static void read_stored(struct part *part, void *stored, int64_t first, int64_t count) {
    const int bytes = part->decoder.stored->bytes;
    if (part->offset < 0)
        input_read(&part->input, stored, (size_t)(count * bytes), "voxels");
    else
        input_read_at(&part->input, stored, (size_t)(count * bytes), part->offset + first * bytes);
}

static bool read_part(void *argument) {
    struct part *part = argument;
    const struct decoder *decoder = &part->decoder;
    if (decoder_is_identity(decoder)) {
        read_stored(part, part->voxels, 0, part->count);
    } else {
        const int64_t chunk = MIN(part->count, CHUNK_BYTES / decoder->stored->bytes);
        SCOPED_MEMORY void *stored = allocate_bytes((size_t)(chunk * decoder->stored->bytes));
        for (int64_t first = 0; first < part->count; first += chunk) {
            const int64_t count = MIN(chunk, part->count - first);
            read_stored(part, stored, first, count);
            decoder_run(decoder, part->voxels + first * decoder->type->bytes, stored, count);
        }
    }
    if (part->ends_file) input_finish(&part->input);
    return false;
}

void loading_start(struct loading *loading, struct input *input, const struct decoder *decoder,
                   void *voxels, int64_t count, bool ends_file) {
    const int bytes = decoder->stored->bytes;
    struct part part = {.input = *input, *decoder, -1, voxels, count, ends_file};
    const int64_t most = input_is_seekable(input) ? MIN(jobs_threads(), MAX_PARTS) : 1;
    const int parts = loading->started = (int)MIN(count * bytes / SMALL_READ_BYTES, most);
    if (parts == 0) read_part(&part);
    for (int i = 0; i < parts; i++) {
        part.count = count * (i + 1) / parts - count * i / parts;
        if (input_is_seekable(input)) {
            part.offset = input_offset(input);
            input_skip_to(input, part.offset + part.count * bytes);
        }
        loading->parts[i] = part;
        job_start(&loading->parts[i].job, read_part, &loading->parts[i]);
        part.voxels += part.count * decoder->type->bytes;
    }
}

void loading_wait(const struct loading *loading) {
    for (int i = 0; i < loading->started; i++) job_wait(&loading->parts[i].job);
}
