/* File name extensions, in any letter case. */
#ifndef COMMAND_FILENAME_H
#define COMMAND_FILENAME_H

#include <stdbool.h>

bool filename_ends_with(const char *path, const char *suffix);

/* Whether the name ends with the extension, or with that and ".gz". */
bool filename_has_extension(const char *path, const char *extension);

/* .hdr or .img */
bool filename_is_pair(const char *path);

/* .nii, .hdr or .img */
bool filename_is_image(const char *path);

/* The name of the ".hdr" or ".img" half of a pair, from that of either. The caller frees it. */
char *filename_in_pair(const char *path, const char *extension);

/* The name with ".gz" added or removed. The caller frees it. */
char *filename_toggle_gz(const char *path);

#endif
