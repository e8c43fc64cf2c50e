/* Names the image and transform formats that the command does not read. */
#ifndef COMMAND_FOREIGN_H
#define COMMAND_FOREIGN_H

#include <stddef.h>

/* No format needs more bytes than this to be recognised. */
enum { FOREIGN_BYTES = 512 };

/* If a file is in such a format, fails with its name and the way to use it. Otherwise returns.
 * `start` holds the first `size` bytes, decompressed: FOREIGN_BYTES, unless the file is shorter. */
void refuse_foreign_format(const char *path, const void *start, size_t size);

#endif
