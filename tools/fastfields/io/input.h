/* Reads a file or a pipe, gzipped or not, under exactly the given name. Any error exits with a
 * message that names it. */
#ifndef COMMAND_INPUT_H
#define COMMAND_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A handle: copies share their position. */
struct input {
    char *path;
    int descriptor;
    int64_t file_size;         /* -1 for a pipe */
    struct inflater *inflater; /* NULL unless it is gzipped */
    struct input_buffer *buffer;
};

/* The first bytes tell whether it is gzipped. */
struct input input_open(const char *path);

/* For bare voxels, which can start as gzip does. Unless its name ends in .gz, a file of exactly
 * `size` bytes is taken as it is. */
struct input input_open_bare(const char *path, int64_t size);

void input_close(struct input *input);

/* The first bytes, which remain to be read. Call it before any read, and for a few bytes only. It
 * leaves the end of `data` unchanged if the file is shorter. */
void input_peek(struct input *input, void *data, size_t size);

/* Returns less than `size` only at the end of the file. */
size_t input_read_some(struct input *input, void *data, size_t size);

/* `part` names what is being read, for the message if the file ends early. */
void input_read(struct input *input, void *data, size_t size, const char *part);

/* Offsets are in the uncompressed data. Skipping only moves forward. */
int64_t input_offset(const struct input *input);
void input_skip_to(struct input *input, int64_t offset);

/* Whether it is an uncompressed regular file, which input_read_at() needs. That does not move the
 * position, and any number of threads may call it at once. */
bool input_is_seekable(const struct input *input);
void input_read_at(const struct input *input, void *data, size_t size, int64_t offset);

/* Fails at once if the file is too small to hold `size` bytes of uncompressed data. */
void input_expect(struct input *input, int64_t size);

/* Checks the rest of a gzip stream, whose checksum is at its very end. */
void input_finish(struct input *input);

#endif
