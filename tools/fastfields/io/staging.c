#include "staging.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "destination.h"
#include "report.h"
#include "scoped.h"

enum { WRITEBACK_BYTES = 4 << 20 };

struct staged_file {
    struct destination destination;
    int descriptor;
    char link[32]; /* the descriptor's entry in /proc */
    char temporary[PATH_MAX + 64];
    atomic_bool is_named;
    off_t size, written_back;
};

static struct staged_file files[MAX_STAGED_FILES];
static int file_count;

/* Keeps a failing thread from missing a name that the main thread is creating. */
static pthread_mutex_t naming = PTHREAD_MUTEX_INITIALIZER;

static void remove_temporaries(void) {
    for (int i = 0; i < COUNT_OF(files); i++)
        if (files[i].is_named) unlink(files[i].temporary);
}

void staging_discard(void) {
    pthread_mutex_lock(&naming);
    remove_temporaries();
}

static void discard_and_stop(int number) {
    remove_temporaries();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* A signal that the caller ignores, as nohup does, stays ignored. */
static void on_stop_signals(void (*handler)(int)) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXCPU};
    for (int i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], handler) == SIG_IGN) (void)signal(numbers[i], SIG_IGN);
}

/* Creates the file under a temporary name, or links it there if it is open already. mkstemp() would
 * not do, as its mode of 0600 overrides the folder's default ACL. */
static void give_temporary_name(struct staged_file *file) {
    const struct destination *destination = &file->destination;
    static unsigned serial;
    int error = EEXIST;
    while (error == EEXIST) {
        pthread_mutex_lock(&naming);
        (void)snprintf(file->temporary, sizeof file->temporary, "%s/.fastfields-%d-%u",
                       destination->folder, getpid(), serial++);
        file->is_named = true; /* already, for a signal that comes during the call */
        int result;
        if (file->descriptor >= 0)
            result = linkat(AT_FDCWD, file->link, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW);
        else
            result = file->descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL,
                                             destination_creation_mode(destination));
        error = result < 0 ? errno : 0;
        file->is_named = !error;
        pthread_mutex_unlock(&naming);
    }
    if (error) fail_to_write(destination->path, error);
}

/* Leaves the descriptor at -1 unless the file can be both created and, through /proc, named. */
static void create_unnamed(struct staged_file *file) {
    file->descriptor = open(file->destination.folder, O_WRONLY | O_TMPFILE,
                            destination_creation_mode(&file->destination));
    (void)snprintf(file->link, sizeof file->link, "/proc/self/fd/%d", file->descriptor);
    if (file->descriptor < 0 || access(file->link, F_OK) == 0) return;
    close(file->descriptor);
    file->descriptor = -1;
}

struct staged_file *staging_create(const char *path) {
    if (file_count == COUNT_OF(files)) fail(path, "too many outputs");
    struct staged_file *file = &files[file_count];
    destination_find(&file->destination, path);
    for (int i = 0; i < file_count; i++)
        if (destinations_are_one(&files[i].destination, &file->destination))
            fail_usage(path, "is named for two outputs: it is the same file as %s",
                       files[i].destination.path);
    file_count++;
    on_stop_signals(discard_and_stop);
    (void)signal(SIGXFSZ, SIG_IGN); /* a size limit then fails the write, like a full disk */
    create_unnamed(file);
    if (file->descriptor < 0) give_temporary_name(file);
    destination_pass_on_permissions(&file->destination, file->descriptor);
    return file;
}

/* A crash of the system must not lose both the old file and its replacement. A new file has nothing
 * to lose, and waiting for the disk can take longer than all the rest. */
static bool needs_sync(const struct staged_file *file) {
    return file->destination.exists;
}

void staging_append(struct staged_file *file, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(file->descriptor, (const char *)data + done, size - done);
        if (written < 0) fail_to_write(file->destination.path, errno);
        done += (size_t)written;
    }
    /* The disk starts at once, which leaves little for fsync() to wait for. */
    file->size += (off_t)size;
    if (!needs_sync(file) || file->size - file->written_back < WRITEBACK_BYTES) return;
    (void)sync_file_range(file->descriptor, file->written_back, WRITEBACK_BYTES,
                          SYNC_FILE_RANGE_WRITE);
    file->written_back += WRITEBACK_BYTES;
}

void staging_commit(void) {
    struct staged_file *const end = files + file_count;
    for (struct staged_file *file = files; file < end; file++)
        if (needs_sync(file) && fsync(file->descriptor) != 0)
            fail_to_write(file->destination.path, errno);
    on_stop_signals(SIG_IGN); /* never stop between the two files of a pair */
    for (struct staged_file *file = files; file < end; file++) {
        if (!file->is_named) give_temporary_name(file);
        if (close(file->descriptor) != 0) fail_to_write(file->destination.path, errno);
    }
    for (struct staged_file *file = files; file < end; file++)
        if (rename(file->temporary, file->destination.path) != 0)
            fail_to_write(file->destination.path, errno);
}
