/* A part of a file, mapped into memory. If another program cuts the file short meanwhile, the
 * command fails with a message. Replacing or removing the file does no harm. */
#ifndef COMMAND_MAPPING_H
#define COMMAND_MAPPING_H

#include "input.h"

/* For a seekable input, which must stay open. Returns NULL if it cannot be mapped. Writing to the
 * memory is slow, and does not change the file. */
struct mapping *mapping_open(const struct input *input, int64_t offset, size_t size);

/* Waits until the pages are in place, which happens in the background. */
void *mapping_data(const struct mapping *mapping);

/* Takes NULL too. */
void mapping_close(struct mapping *mapping);

#endif
