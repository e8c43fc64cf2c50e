/* Atomic output files. Each is written with no name, or under a temporary one where the file system
 * lacks O_TMPFILE, and all get their names together. Until then, a failure or a signal leaves
 * nothing behind. */
#ifndef COMMAND_STAGING_H
#define COMMAND_STAGING_H

#include <stddef.h>

enum { MAX_STAGED_FILES = 8 };

/* A new file gets the permissions that its folder and the umask give. One that replaces another
 * gets that one's. It is a usage error if the path leads to a file that is staged already. */
struct staged_file *staging_create(const char *path);

/* Any thread may append, but only one at a time. */
void staging_append(struct staged_file *file, const void *data, size_t size);

void staging_commit(void);

/* For a thread that is about to exit the process: no file can be created or committed after it. */
void staging_discard(void);

#endif
