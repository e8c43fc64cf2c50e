/* Atomic output files. Each is written under a temporary name, and all are renamed at the end of
 * the command. A failure or a signal before then removes them. */
#ifndef COMMAND_OUTPUT_H
#define COMMAND_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

struct output;

struct output *output_open(const char *path, bool gzip);
void output_write(struct output *output, const void *data, size_t size);

/* For main(), once nothing else can fail. */
void outputs_commit(void);

/* Safe in a signal handler. */
void outputs_discard(void);

#endif
