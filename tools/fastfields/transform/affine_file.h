/* Files that hold an affine: ITK text, ITK's binary .mat, or a plain 4x4 matrix. */
#ifndef COMMAND_AFFINE_FILE_H
#define COMMAND_AFFINE_FILE_H

#include "itk_transform.h"

/* The format is detected from the content, not from the name. */
struct affine affine_read(const char *path);

#endif
