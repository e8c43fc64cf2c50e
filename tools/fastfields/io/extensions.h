/* NIfTI's header extensions: a flag, and then records of a size, a code and some content. */
#ifndef COMMAND_EXTENSIONS_H
#define COMMAND_EXTENSIONS_H

#include "input.h"
#include "output.h"

enum { EXTENSION_FLAG_BYTES = 4 };

struct extensions {
    char *records; /* whole, and in this machine's byte order */
    size_t size;
    bool only_comments; /* the other records are passed over */
};

/* Reads from the flag up to the offset `end`, or the end of the file. Like libnifti, it ignores a
 * malformed record and all that follow it. The caller frees the records. */
struct extensions extensions_read(struct input *input, int64_t end, bool swapped);

bool extensions_include(const struct extensions *extensions, int code);

/* What extensions_write() writes, with the flag. */
int64_t extensions_bytes(const struct extensions *extensions);
void extensions_write(const struct extensions *extensions, struct output *output);

#endif
