/* Output files, which are compressed and written in the background. They all appear at the end of
 * the command, as in staging.h. */
#ifndef COMMAND_OUTPUT_H
#define COMMAND_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>

struct output;

/* With `gzip`, the file is one member, whose bytes depend on the data alone. */
struct output *output_open(const char *path, bool gzip);

/* Copies the data, and waits only if the background is too far behind. */
void output_write(struct output *output, const void *data, size_t size);

/* For main(). Waits for every background job, any of which may still fail. */
void outputs_commit(void);

#endif
