/* --vectors: whether warp treats an image's channels as the components of vectors, and turns
 * them. */
#ifndef COMMAND_VECTORS_H
#define COMMAND_VECTORS_H

#include "transform/chain.h"

enum vector_frame { VECTORS_BY_INTENT, VECTORS_RAS, VECTORS_LPS, VECTORS_NONE };

/* From the text of the option, which may be NULL. */
enum vector_frame parse_vectors(const char *text);

/* The length of the fifth axis, where NIfTI keeps components, or else of the fourth. */
int64_t component_count(const struct header *header);

/* FF_CONTENT_SCALARS unless the image holds vectors and the chain may turn them. Fails if their
 * frame is then unknown, or if it holds tensors. */
ff_content choose_content(enum vector_frame frame, const struct reader *in, struct chain *chain);

#endif
