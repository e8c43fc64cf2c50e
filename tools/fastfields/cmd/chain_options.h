/* --transform and --inverse, and what is said when a field has no inverse. */
#ifndef COMMAND_CHAIN_OPTIONS_H
#define COMMAND_CHAIN_OPTIONS_H

#include "backend.h"
#include "options.h"
#include "transform/chain.h"

/* A subcommand's table starts with these options, and lets them repeat. */
enum { TRANSFORM, INVERSE, CHAIN_OPTION_COUNT };
/* clang-format off */
#define CHAIN_OPTION_SPECS                                                                        \
    {"--transform", "[KIND:]FILE", "an affine or field; the first acts first on a point of OUT"}, \
    {"--inverse", "[KIND:]FILE", "its inverse; KIND is itk, spm, fsl, niftyreg or ras"}
/* clang-format on */

/* The grids are as in struct chain_request. */
struct chain open_chain_options(const struct arguments *arguments, const struct grid *in,
                                const struct grid *like);

/* Reads the fields, and returns the steps for the first volume. Fails, naming the file, if a field
 * that is inverted has no inverse. */
ff_chain read_chain(struct chain *chain, const struct backend *backend);

void warn_if_unconverged(const ff_chain_report *report);

#endif
