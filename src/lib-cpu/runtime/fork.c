#include "fork.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNKNOWN, NOT_FORKED, FORKED };
static atomic_int state = UNKNOWN;

static void mark_child(void) {
    state = FORKED;
}

/* Catches every fork after the library is loaded, even where /proc is not mounted. */
__attribute__((constructor)) static void register_fork_handler(void) {
    (void)pthread_atfork(NULL, NULL, mark_child);
}

/* Catches a fork before the library was loaded. Linux has a flag for it in the ninth field of this
 * file. The second field is the program's name, which ends at the last ')'. */
static bool has_fork_flag(void) {
    enum { PF_FORKNOEXEC = 0x40 };
    char text[256] = "";
    FILE *stat = fopen("/proc/self/stat", "re");
    if (!stat) return false;
    const bool is_read = fread(text, 1, sizeof text - 1, stat) > 0;
    (void)fclose(stat);
    const char *field = is_read ? strrchr(text, ')') : NULL;
    for (int number = 2; field && number < 9; number++) field = strchr(field + 1, ' ');
    return field && strtoul(field, NULL, 10) & PF_FORKNOEXEC;
}

/* Threads that race on the first call all store the same answer. */
bool ff_is_forked_child(void) {
    if (state == UNKNOWN) state = has_fork_flag() ? FORKED : NOT_FORKED;
    return state == FORKED;
}
