/* pushpull: scatters on several threads, with no atomics and no copy of the field.
 *
 * Each thread owns a slab of the field, and runs in order the blocks that may write to it. A voxel
 * therefore sums the same numbers in the same order at any thread count. */
#ifndef FF_CPU_PUSHPULL_SCATTER_H
#define FF_CPU_PUSHPULL_SCATTER_H

#include "plan.h"

/* At most 4 bytes for each element of the field. */
size_t ff_scatter_workspace_bytes(const ff_blocks *blocks);

/* With less workspace than requested, the result is the same but threads skip fewer blocks. */
void ff_scatter_blocks(const ff_blocks *blocks, void *workspace, size_t bytes);

#endif
