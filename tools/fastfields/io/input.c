#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "filename.h"
#include "gzip.h"
#include "report.h"
#include "scoped.h"

enum { BUFFER_BYTES = 1 << 18 };

/* Uncompressed bytes, for small reads. Large ones go straight to their destination. */
struct input_buffer {
    int64_t offset; /* of bytes[first] */
    size_t first, end;
    uint8_t bytes[BUFFER_BYTES];
};

static size_t require_read(const struct input *input, ssize_t result) {
    if (result < 0) fail(input->path, "cannot read: %s", strerror(errno));
    return (size_t)result;
}

static _Noreturn void fail_as_truncated(const struct input *input, const char *part) {
    fail(input->path, "truncated: it ends within the %s", part);
}

/* Returns 0 only at the end. */
static size_t read_unbuffered(struct input *input, void *data, size_t size) {
    if (input->inflater) return inflater_read(input->inflater, data, size);
    return require_read(input, read(input->descriptor, data, size));
}

static struct input open_plain(const char *path) {
    const size_t size = strlen(path) + 1;
    struct input input = {.path = memcpy(allocate_bytes(size), path, size),
                          .buffer = allocate_bytes(sizeof *input.buffer)};
    input.buffer->offset = 0;
    input.buffer->first = input.buffer->end = 0;
    input.descriptor = open(path, O_RDONLY);
    require_read(&input, input.descriptor);
    struct stat status;
    require_read(&input, fstat(input.descriptor, &status));
    input.file_size = S_ISREG(status.st_mode) ? status.st_size : -1;
    return input;
}

static void buffer_first_bytes(struct input *input, size_t size) {
    struct input_buffer *buffer = input->buffer;
    for (size_t got = 1; got > 0 && buffer->end < size; buffer->end += got)
        got = read_unbuffered(input, buffer->bytes + buffer->end, size - buffer->end);
}

static void detect_gzip(struct input *input) {
    struct input_buffer *buffer = input->buffer;
    buffer_first_bytes(input, GZIP_HEADER_BYTES);
    if (!gzip_has_magic(buffer->bytes, buffer->end)) return;
    input->inflater = inflater_make(input->descriptor, input->path, buffer->bytes, buffer->end);
    buffer->end = 0;
}

struct input input_open(const char *path) {
    struct input input = open_plain(path);
    detect_gzip(&input);
    return input;
}

struct input input_open_bare(const char *path, int64_t size) {
    struct input input = open_plain(path);
    if (input.file_size != size || filename_ends_with(path, ".gz")) detect_gzip(&input);
    return input;
}

void input_close(struct input *input) {
    if (input->path) close(input->descriptor);
    free(input->inflater);
    free(input->buffer);
    free(input->path);
}

void input_peek(struct input *input, void *data, size_t size) {
    buffer_first_bytes(input, size);
    memcpy(data, input->buffer->bytes, size < input->buffer->end ? size : input->buffer->end);
}

/* Takes up to `size` bytes through the buffer, and drops them if `data` is NULL. Returns 0 only at
 * the end. */
static size_t read_buffered(struct input *input, void *data, size_t size) {
    struct input_buffer *buffer = input->buffer;
    if (buffer->first == buffer->end) {
        buffer->first = 0;
        buffer->end = read_unbuffered(input, buffer->bytes, BUFFER_BYTES);
    }
    if (size > buffer->end - buffer->first) size = buffer->end - buffer->first;
    if (data) memcpy(data, buffer->bytes + buffer->first, size);
    buffer->first += size;
    return size;
}

size_t input_read_some(struct input *input, void *data, size_t size) {
    struct input_buffer *buffer = input->buffer;
    size_t done = 0;
    for (size_t got = 1; got > 0 && done < size; done += got) {
        const bool is_direct = buffer->first == buffer->end && size - done >= BUFFER_BYTES / 2;
        got =
            (is_direct ? read_unbuffered : read_buffered)(input, (char *)data + done, size - done);
    }
    buffer->offset += (int64_t)done;
    return done;
}

void input_read(struct input *input, void *data, size_t size, const char *part) {
    if (input_read_some(input, data, size) < size) fail_as_truncated(input, part);
}

int64_t input_offset(const struct input *input) {
    return input->buffer->offset;
}

void input_skip_to(struct input *input, int64_t offset) {
    struct input_buffer *buffer = input->buffer;
    if (input_is_seekable(input) && offset > buffer->offset) {
        require_read(input, lseek(input->descriptor, offset, SEEK_SET));
        buffer->first = buffer->end;
        buffer->offset = offset;
    }
    while (buffer->offset < offset) {
        const size_t got = read_buffered(input, NULL, (size_t)(offset - buffer->offset));
        if (got == 0) fail_as_truncated(input, "data");
        buffer->offset += (int64_t)got;
    }
}

bool input_is_seekable(const struct input *input) {
    return input->file_size >= 0 && !input->inflater;
}

void input_read_at(const struct input *input, void *data, size_t size, int64_t offset) {
    for (size_t done = 0, got; done < size; done += got) {
        got = require_read(input, pread(input->descriptor, (char *)data + done, size - done,
                                        offset + (int64_t)done));
        if (got == 0) fail_as_truncated(input, "data");
    }
}

void input_expect(struct input *input, int64_t size) {
    const int64_t least = input->inflater ? size / GZIP_BEST_RATIO : size;
    if (input->file_size >= 0 && input->file_size < least)
        fail(input->path,
             "truncated: the header promises %" PRId64 " bytes, but the file holds %" PRId64 "%s",
             size, input->file_size, input->inflater ? " compressed" : "");
}

void input_finish(struct input *input) {
    while (input->inflater && read_buffered(input, NULL, BUFFER_BYTES) > 0) {
    }
}
