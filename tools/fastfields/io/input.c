#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "report.h"

enum { DEFLATE_BEST_RATIO = 1032, SKIP_BYTES = 1 << 16 };

static _Noreturn void fail_to_read(const char *path) {
    fail(path, "cannot read: %s", strerror(errno));
}

struct input input_open(const char *path) {
    int descriptor = open(path, O_RDONLY);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) fail_to_read(path);
    struct input input = {strdup(path), gzdopen(descriptor, "rb"),
                          S_ISREG(status.st_mode) ? status.st_size : -1};
    if (!input.path || !input.stream) fail_to_read(path);
    gzbuffer(input.stream, 1 << 17);
    return input;
}

void input_close(struct input *input) {
    if (input->stream) gzclose(input->stream);
    free(input->path);
}

size_t input_read_some(struct input *input, void *data, size_t size) {
    size_t got = gzfread(data, 1, size, input->stream);
    int error = Z_OK;
    gzerror(input->stream, &error);
    if (error == Z_BUF_ERROR) fail(input->path, "truncated: the gzip stream ends early");
    if (error == Z_DATA_ERROR) fail(input->path, "corrupt: the gzip data or its checksum is wrong");
    if (error != Z_OK) fail_to_read(input->path);
    return got;
}

void input_read(struct input *input, void *data, size_t size, const char *part) {
    if (input_read_some(input, data, size) < size)
        fail(input->path, "truncated: it ends within the %s", part);
}

void input_skip_to(struct input *input, int64_t offset) {
    char skipped[SKIP_BYTES];
    for (int64_t left = offset - gztell(input->stream); left > 0; left -= SKIP_BYTES)
        input_read(input, skipped, left < SKIP_BYTES ? (size_t)left : SKIP_BYTES, "data");
}

void input_expect(struct input *input, int64_t size) {
    bool plain = gzdirect(input->stream);
    if (input->file_size >= 0 && input->file_size < (plain ? size : size / DEFLATE_BEST_RATIO))
        fail(input->path,
             "truncated: the header promises %" PRId64 " bytes, but the file holds %" PRId64 "%s",
             size, input->file_size, plain ? "" : " compressed");
}

void input_finish(struct input *input) {
    char skipped[SKIP_BYTES];
    while (!gzdirect(input->stream) && input_read_some(input, skipped, sizeof skipped) > 0) {
    }
}
