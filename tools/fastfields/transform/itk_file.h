/* ITK's files of linear transforms: text, and the binary .mat that ANTs writes. A
 * CompositeTransform gives one matrix, and several transforms without it give a list. */
#ifndef COMMAND_ITK_FILE_H
#define COMMAND_ITK_FILE_H

#include "affines.h"
#include "text.h"

struct affines itk_parse_text(struct text *text);
struct affines itk_parse_binary(const char *content, size_t size, const char *path);

#endif
