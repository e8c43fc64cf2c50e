/* Each subcommand is one file that defines its entry here; main.c lists them. */
#ifndef COMMAND_SUBCOMMANDS_H
#define COMMAND_SUBCOMMANDS_H

#include "options.h"

extern const struct subcommand warp_subcommand;
extern const struct subcommand compose_subcommand;
extern const struct subcommand resize_subcommand;
extern const struct subcommand smooth_subcommand;
extern const struct subcommand register_subcommand;
extern const struct subcommand invert_subcommand;
extern const struct subcommand jacobian_subcommand;
extern const struct subcommand denoise_subcommand;
extern const struct subcommand distance_subcommand;
extern const struct subcommand info_subcommand;

#endif
