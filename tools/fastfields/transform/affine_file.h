/* Files that hold affines: ITK's text and binary files, and plain matrices. */
#ifndef COMMAND_AFFINE_FILE_H
#define COMMAND_AFFINE_FILE_H

#include "affines.h"
#include "argument.h"
#include "io/input.h"

/* Closes the input. The format is detected from the content. If the name has no kind, this sets it,
 * except that it stays KIND_UNKNOWN for a plain matrix that may be FLIRT's. */
struct affines affine_file_read(struct input input, struct transform_name *name);

#endif
