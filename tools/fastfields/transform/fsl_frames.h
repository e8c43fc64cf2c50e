/* Finds the images between which each FSL transform of a chain acts. */
#ifndef COMMAND_FSL_FRAMES_H
#define COMMAND_FSL_FRAMES_H

#include "chain.h"
#include "fsl.h"

/* For transform `i` of the request's, which is FSL's. Fails if an image is unknown. Between two
 * transforms that name no images, points stay in FSL's coordinates, and that frame is the identity.
 */
struct fsl_frames fsl_frames_find(const struct transform *transforms, int i,
                                  const struct chain_request *request);

#endif
