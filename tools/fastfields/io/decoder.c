#include "decoder.h"

#include <sys/param.h>

#include "report.h"

struct decoder decoder_make(const struct header *header, const char *path,
                            const struct voxel_type *type, const struct voxel_type *id_type) {
    const bool is_scaled = header_is_scaled(header);
    const bool ids_fit = id_type == header->type && id_type == type && !is_scaled;
    return (struct decoder){.path = path,
                            .stored = header->type,
                            .type = type,
                            .id_type = ids_fit ? NULL : id_type,
                            .swapped = header->swapped && header->type->bytes > 1,
                            .is_scaled = is_scaled,
                            .scaling = {header->raw.scl_slope, header->raw.scl_inter}};
}

static bool keeps_values(const struct decoder *decoder) {
    return decoder->type == decoder->stored && !decoder->is_scaled && !decoder->id_type;
}

bool decoder_is_identity(const struct decoder *decoder) {
    return keeps_values(decoder) && !decoder->swapped;
}

/* A double would round an id of 2^53 or more, so it is copied bit for bit, between 64-bit integer
 * types only. */
static void copy_large_id(const struct decoder *decoder, int64_t *to, const int64_t *bits) {
    const struct voxel_type *written = decoder->id_type;
    if (!decoder->stored->is_integer || decoder->is_scaled)
        fail(decoder->path, "holds ids of 2^53 or more, which are exact only as unscaled integers");
    if (!written->is_integer || written->bytes < 8 || (written != decoder->stored && *bits < 0))
        fail(decoder->path, "holds ids of 2^53 or more, which %s cannot store; see --dtype",
             written->name);
    *to = *bits;
}

static void decode_ids(const struct decoder *decoder, void *voxels, const void *stored, int count) {
    double ids[VOXEL_RUN];
    voxels_convert(voxel_type_real(true), ids, decoder->stored, stored, count,
                   decoder->is_scaled ? &decoder->scaling : NULL);
    voxels_encode(decoder->type, voxels, ids, count);
    if (voxels_are_small_ids(decoder->id_type, ids, count)) return;
    for (int i = 0; i < count; i++) {
        if (!isfinite(ids[i]) || ids[i] != rint(ids[i]))
            fail(decoder->path, "holds the value %.9g, but labels must be whole numbers", ids[i]);
        if (fabs(ids[i]) >= 0x1p53)
            copy_large_id(decoder, (int64_t *)voxels + i, (const int64_t *)stored + i);
        else if (!voxel_type_holds(decoder->id_type, ids[i]))
            fail(decoder->path, "holds the value %.17g, which %s cannot store; see --dtype", ids[i],
                 decoder->id_type->name);
    }
}

void decoder_run(const struct decoder *decoder, void *voxels, void *stored, int64_t count) {
    if (decoder->swapped) voxels_swap(decoder->stored, stored, count);
    if (keeps_values(decoder))
        memcpy(voxels, stored, (size_t)(count * decoder->type->bytes));
    else if (!decoder->id_type)
        voxels_convert(decoder->type, voxels, decoder->stored, stored, count,
                       decoder->is_scaled ? &decoder->scaling : NULL);
    else
        for (int64_t i = 0; i < count; i += VOXEL_RUN)
            decode_ids(decoder, (char *)voxels + i * decoder->type->bytes,
                       (char *)stored + i * decoder->stored->bytes, (int)MIN(VOXEL_RUN, count - i));
}
