#include "extensions.h"

#include <nifti2_io.h>
#include <sys/param.h>

#include "scoped.h"

enum { RECORD_ALIGNMENT = 16, FIRST_READ_BYTES = 1 << 16 };

struct record {
    int32_t size, code; /* the size includes these two */
};

static struct record record_at(const struct extensions *extensions, size_t offset) {
    struct record record;
    memcpy(&record, extensions->records + offset, sizeof record);
    return record;
}

/* The buffer grows with what the file holds, as a damaged header may promise far more. */
static struct extensions read_up_to(struct input *input, size_t limit) {
    struct extensions all = {0};
    for (size_t room = FIRST_READ_BYTES;; room *= 2) {
        all.records = reallocate_zeros(all.records, all.size, room);
        all.size += input_read_some(input, all.records + all.size, MIN(room, limit) - all.size);
        if (all.size < room) return all;
    }
}

struct extensions extensions_read(struct input *input, int64_t end, bool swapped) {
    char flag[EXTENSION_FLAG_BYTES];
    if (end <= input_offset(input) || input_read_some(input, flag, sizeof flag) < sizeof flag ||
        !flag[0])
        return (struct extensions){0};
    struct extensions extensions = read_up_to(input, (size_t)(end - input_offset(input)));
    size_t whole = 0;
    while (whole + sizeof(struct record) <= extensions.size) {
        if (swapped) nifti_swap_4bytes(2, extensions.records + whole);
        const int32_t size = record_at(&extensions, whole).size;
        if (size < (int32_t)sizeof(struct record) || size > INT32_MAX - RECORD_ALIGNMENT ||
            (size_t)size > extensions.size - whole)
            break;
        whole += (size_t)size;
    }
    extensions.size = whole;
    return extensions;
}

bool extensions_include(const struct extensions *extensions, int code) {
    for (size_t at = 0; at < extensions->size; at += (size_t)record_at(extensions, at).size)
        if (record_at(extensions, at).code == code) return true;
    return false;
}

/* Padded as the standard requires, or 0 if the record is passed over. */
static int32_t written_size(const struct extensions *extensions, struct record record) {
    if (extensions->only_comments && record.code != NIFTI_ECODE_COMMENT) return 0;
    return roundup(record.size, RECORD_ALIGNMENT);
}

int64_t extensions_bytes(const struct extensions *extensions) {
    int64_t bytes = EXTENSION_FLAG_BYTES;
    for (size_t at = 0; at < extensions->size; at += (size_t)record_at(extensions, at).size)
        bytes += written_size(extensions, record_at(extensions, at));
    return bytes;
}

void extensions_write(const struct extensions *extensions, struct output *output) {
    const uint8_t flag[EXTENSION_FLAG_BYTES] = {extensions_bytes(extensions) >
                                                EXTENSION_FLAG_BYTES};
    output_write(output, flag, sizeof flag);
    for (size_t at = 0; at < extensions->size; at += (size_t)record_at(extensions, at).size) {
        static const char padding[RECORD_ALIGNMENT];
        const struct record record = record_at(extensions, at),
                            padded = {written_size(extensions, record), record.code};
        if (padded.size == 0) continue;
        output_write(output, &padded, sizeof padded);
        output_write(output, extensions->records + at + sizeof record,
                     (size_t)record.size - sizeof record);
        output_write(output, padding, (size_t)(padded.size - record.size));
    }
}
