/* Detects a child of fork(), which must not use OpenMP: libgomp's threads do not survive a fork,
 * and the child would wait for them for ever. Any code in the parent may have started them. */
#ifndef FF_CPU_RUNTIME_FORK_H
#define FF_CPU_RUNTIME_FORK_H

#include <stdbool.h>

/* Whether this process was forked, and has not called exec since. */
bool ff_is_forked_child(void);

#endif
