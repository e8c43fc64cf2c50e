/* Reads and decodes consecutive voxels in the background. Threads share a seekable file in parts.
 */
#ifndef COMMAND_LOADING_H
#define COMMAND_LOADING_H

#include "decoder.h"
#include "jobs.h"

/* Less than this is not worth a job or a mapping. */
enum { SMALL_READ_BYTES = 1 << 18 };

enum { MAX_PARTS = 16 };

struct part {
    struct job job;
    struct input input;
    struct decoder decoder;
    int64_t offset; /* in the file, or -1 to read from the input's position */
    char *voxels;
    int64_t count;
    bool ends_file;
};

struct loading {
    int started;
    struct part parts[MAX_PARTS];
};

/* Takes the input's next `count` voxels, and verifies any checksum if they end the file. The input
 * may not be used again before loading_wait(). */
void loading_start(struct loading *loading, struct input *input, const struct decoder *decoder,
                   void *voxels, int64_t count, bool ends_file);
void loading_wait(const struct loading *loading);

#endif
