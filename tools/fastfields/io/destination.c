#include "destination.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "report.h"

enum { MAX_LINKS = 40 };

void fail_to_write(const char *path, int error) {
    fail(path, "cannot write: %s", strerror(error));
}

/* Returns the rest of the path. */
static const char *split_folder(char folder[PATH_MAX], const char *path) {
    const char *slash = strrchr(path, '/');
    (void)snprintf(folder, PATH_MAX, "%.*s", slash ? (int)(slash + 1 - path) : 1,
                   slash ? path : ".");
    return slash ? slash + 1 : path;
}

static bool join(char path[PATH_MAX], const char *folder, const char *name) {
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

/* realpath() for a file that does not exist. */
static bool resolve(char target[PATH_MAX], const char *path) {
    char next[PATH_MAX], folder[PATH_MAX], real_folder[PATH_MAX], link[PATH_MAX];
    for (int i = 0; i < MAX_LINKS; i++, path = next) {
        const char *name = split_folder(folder, path);
        if (!realpath(folder, real_folder) || !join(target, real_folder, name)) return false;
        const ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0) return true;
        link[length] = '\0';
        if (!join(next, link[0] == '/' ? "" : real_folder, link)) return false;
    }
    return false;
}

void destination_find(struct destination *destination, const char *path) {
    if (snprintf(destination->path, PATH_MAX, "%s", path) >= PATH_MAX)
        fail_to_write(path, ENAMETOOLONG);
    split_folder(destination->folder, path);
    destination->exists = stat(path, &destination->old) == 0;
    if (destination->exists) {
        if (!S_ISREG(destination->old.st_mode))
            fail(path, "cannot write: it is not a regular file");
        if (access(path, W_OK) != 0) fail_to_write(path, errno);
    } else {
        if (errno != ENOENT) fail_to_write(path, errno);
        if (!resolve(destination->target, path))
            memcpy(destination->target, destination->path, PATH_MAX);
    }
}

bool destinations_are_one(const struct destination *a, const struct destination *b) {
    if (a->exists != b->exists) return false;
    if (!a->exists) return strcmp(a->target, b->target) == 0;
    return a->old.st_dev == b->old.st_dev && a->old.st_ino == b->old.st_ino;
}

/* A replacement is private until it has the old file's permissions. */
mode_t destination_creation_mode(const struct destination *destination) {
    return destination->exists ? 0600 : 0666;
}

static void copy_acl(const char *path, int descriptor) {
    static const char name[] = "system.posix_acl_access";
    char acl[XATTR_SIZE_MAX];
    const ssize_t size = getxattr(path, name, acl, sizeof acl);
    if (size > 0)
        (void)fsetxattr(descriptor, name, acl, (size_t)size, 0);
    else
        (void)fremovexattr(descriptor, name);
}

/* Not every file system has permissions, so most errors are ignored. */
void destination_pass_on_permissions(const struct destination *destination, int descriptor) {
    if (!destination->exists) return;
    const struct stat *old = &destination->old;
    mode_t mode = old->st_mode & 0777;
    struct stat new;
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, old->st_gid) != 0 && fstat(descriptor, &new) == 0 &&
        new.st_gid != old->st_gid) {
        report_warning(destination->path, "cannot keep its group, of which you are not a member");
        mode = (mode & 0707) | (mode & 0007) << 3; /* the new group gets what others had */
    }
    copy_acl(destination->path, descriptor);
    (void)fchmod(descriptor, mode);
}
