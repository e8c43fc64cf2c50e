#include "output.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "report.h"
#include "scoped.h"

struct output {
    char path[PATH_MAX];
    char temporary[PATH_MAX];
    int descriptor;
    gzFile stream; /* on a dup(), so that fsync() can follow gzclose() */
};

static struct output outputs[8];
static volatile sig_atomic_t output_count;

void outputs_discard(void) {
    for (int i = 0; i < output_count; i++) unlink(outputs[i].temporary);
}

static void discard_and_stop(int number) {
    outputs_discard();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* A signal that the caller ignores, as nohup does, stays ignored. */
static void on_stop_signals(void (*handler)(int)) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXCPU};
    for (int i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], handler) == SIG_IGN) (void)signal(numbers[i], SIG_IGN);
}

static _Noreturn void fail_to_write(const char *path) {
    fail(path, "cannot write: %s", strerror(errno));
}

/* The permissions of the file that is replaced, or else the default for a new file. */
static mode_t permissions_for(const char *path) {
    struct stat old;
    if (stat(path, &old) == 0) {
        if (!S_ISREG(old.st_mode)) fail(path, "cannot write: it is not a regular file");
        if (access(path, W_OK) != 0) fail_to_write(path);
        return old.st_mode & 0777;
    }
    if (errno != ENOENT) fail_to_write(path);
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static struct output *register_output(const char *path) {
    if (output_count == COUNT_OF(outputs)) fail(path, "too many outputs");
    for (int i = 0; i < output_count; i++)
        if (strcmp(outputs[i].path, path) == 0) fail_usage(path, "is named for two outputs");
    struct output *output = &outputs[output_count];
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;
    if (snprintf(output->path, PATH_MAX, "%s", path) >= PATH_MAX ||
        snprintf(output->temporary, PATH_MAX, "%.*s.fastfields-XXXXXX", folder_length, path) >=
            PATH_MAX)
        fail(path, "cannot write: %s", strerror(ENAMETOOLONG));
    output_count++;
    return output;
}

struct output *output_open(const char *path, bool gzip) {
    mode_t permissions = permissions_for(path);
    on_stop_signals(discard_and_stop);
    (void)signal(SIGXFSZ, SIG_IGN); /* a size limit then fails the write, like a full disk */

    struct output *output = register_output(path);
    output->descriptor = mkstemp(output->temporary);
    if (output->descriptor < 0) fail_to_write(path);
    (void)fchmod(output->descriptor, permissions); /* not every file system has permissions */
    output->stream = gzdopen(dup(output->descriptor), gzip ? "wb1" : "wbT");
    if (!output->stream) fail_to_write(path);
    gzbuffer(output->stream, 1 << 17);
    return output;
}

void output_write(struct output *output, const void *data, size_t size) {
    if (gzfwrite(data, 1, size, output->stream) != size) fail_to_write(output->path);
}

void outputs_commit(void) {
    for (int i = 0; i < output_count; i++) {
        struct output *output = &outputs[i];
        if (gzclose(output->stream) != Z_OK || fsync(output->descriptor) != 0 ||
            close(output->descriptor) != 0)
            fail_to_write(output->path);
    }
    on_stop_signals(SIG_IGN); /* never stop between the two files of a pair */
    for (int i = 0; i < output_count; i++)
        if (rename(outputs[i].temporary, outputs[i].path) != 0) fail_to_write(outputs[i].path);
    output_count = 0;
}
