/* Reads a file, gzipped or not, under exactly the given name. Any error exits with a message that
 * names it. */
#ifndef COMMAND_INPUT_H
#define COMMAND_INPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

struct input {
    char *path;
    gzFile stream;
    int64_t file_size; /* -1 for a pipe */
};

struct input input_open(const char *path);
void input_close(struct input *input);

/* Returns less than `size` only at the end of the file. */
size_t input_read_some(struct input *input, void *data, size_t size);

/* `part` names what is being read, for the message if the file ends early. */
void input_read(struct input *input, void *data, size_t size, const char *part);

/* Moves forward to an offset in the uncompressed data. */
void input_skip_to(struct input *input, int64_t offset);

/* Fails at once if the file is too small to hold `size` bytes of uncompressed data. */
void input_expect(struct input *input, int64_t size);

/* Checks the rest of a gzip stream, whose checksum is at its very end. */
void input_finish(struct input *input);

#endif
