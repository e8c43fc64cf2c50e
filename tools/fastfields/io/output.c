#include "output.h"

#include <stdlib.h>
#include <string.h>

#include "gzip.h"
#include "jobs.h"
#include "scoped.h"
#include "staging.h"

/* The data is cut into blocks of a fixed size, in a ring. Each full block is a job, which
 * compresses it, waits for the block before it, and appends it to the file. */
enum { BLOCK_BYTES = 1 << 19, MAX_BLOCKS = 64, BLOCKS_PER_THREAD = 16 };

struct block {
    struct job job;
    struct output *output;
    struct block *previous, *next;
    uint8_t *data;
    size_t size;
    bool is_last;
};

struct output {
    struct staged_file *file;
    bool gzip;
    struct gzip_checksum checksum;
    struct block blocks[MAX_BLOCKS], *filling;
    struct output *opened_before;
};

static struct output *latest;

struct output *output_open(const char *path, bool gzip) {
    struct output *output = allocate_bytes(sizeof *output);
    *output = (struct output){staging_create(path), gzip, .filling = output->blocks,
                              .opened_before = latest};
    int count = jobs_threads() == 1 ? 2 : BLOCKS_PER_THREAD * jobs_threads();
    if (count > MAX_BLOCKS) count = MAX_BLOCKS;
    uint8_t *data = allocate_bytes((size_t)count * BLOCK_BYTES);
    for (int i = 0; i < count; i++)
        output->blocks[i] = (struct block){.output = output,
                                           .previous = &output->blocks[(i + count - 1) % count],
                                           .next = &output->blocks[(i + 1) % count],
                                           .data = data + (size_t)i * BLOCK_BYTES};
    if (gzip) staging_append(output->file, gzip_header, sizeof gzip_header);
    return latest = output;
}

static bool write_block(void *argument) {
    const struct block *block = argument;
    struct output *output = block->output;
    size_t size = block->size;
    SCOPED_MEMORY uint8_t *deflated =
        output->gzip ? gzip_deflate(block->data, block->size, block->is_last, &size) : NULL;
    job_wait(&block->previous->job);
    if (deflated) gzip_checksum_add(&output->checksum, block->data, block->size);
    staging_append(output->file, deflated ? deflated : block->data, size);
    return false;
}

static void begin_next_block(struct output *output) {
    struct block *full = output->filling, *next = full->next;
    job_start(&full->job, write_block, full);
    /* A block is free once its successor, whose job refers to it, is written. */
    job_wait(&next->next->job);
    next->size = 0;
    output->filling = next;
}

void output_write(struct output *output, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        if (output->filling->size == BLOCK_BYTES) begin_next_block(output);
        struct block *block = output->filling;
        const size_t room = BLOCK_BYTES - block->size,
                     part = size - done < room ? size - done : room;
        memcpy(block->data + block->size, (const char *)data + done, part);
        block->size += part;
        done += part;
    }
}

static void finish(struct output *output) {
    output->filling->is_last = true;
    write_block(output->filling);
    if (!output->gzip) return;
    uint8_t trailer[GZIP_TRAILER_BYTES];
    gzip_trailer(trailer, output->checksum);
    staging_append(output->file, trailer, sizeof trailer);
}

void outputs_commit(void) {
    while (latest) {
        SCOPED_MEMORY struct output *output = latest;
        latest = output->opened_before;
        finish(output);
        free(output->blocks[0].data);
    }
    jobs_wait_all();
    staging_commit();
}
