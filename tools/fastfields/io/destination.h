/* The place where an output will appear, and the file that it will replace there. */
#ifndef COMMAND_DESTINATION_H
#define COMMAND_DESTINATION_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

struct destination {
    char path[PATH_MAX], folder[PATH_MAX];
    char target[PATH_MAX]; /* if no file exists: the absolute path that any links lead to */
    bool exists;
    struct stat old;
};

_Noreturn void fail_to_write(const char *path, int error);

/* Fails if there is something at the path that may not be replaced. */
void destination_find(struct destination *destination, const char *path);

/* Whether the two paths lead to one file, by any spelling or link. */
bool destinations_are_one(const struct destination *a, const struct destination *b);

/* The mode to create the output with, before the umask or the folder's default ACL. */
mode_t destination_creation_mode(const struct destination *destination);

/* Gives an open file the owner, group, mode and ACL of the old one, as far as that is allowed. */
void destination_pass_on_permissions(const struct destination *destination, int descriptor);

#endif
