#include "report.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "io/staging.h"

static atomic_bool progress_is_shown;

static void erase_progress(void) {
    if (progress_is_shown) (void)fputs("\r\033[K", stderr);
    progress_is_shown = false;
}

/* Returns with the stream locked. A failure never unlocks it, so only one thread reports one. */
__attribute__((format(printf, 3, 0))) static void say(const char *level, const char *subject,
                                                      const char *format, va_list arguments) {
    flockfile(stderr);
    erase_progress();
    (void)fprintf(stderr, "fastfields: %s", level);
    if (subject) (void)fprintf(stderr, "%s: ", subject);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
}

static _Noreturn void give_up(int exit_code) {
    staging_discard();
    _exit(exit_code);
}

void fail(const char *subject, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("", subject, format, arguments);
    va_end(arguments);
    give_up(1);
}

void fail_usage(const char *subject, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("", subject, format, arguments);
    va_end(arguments);
    give_up(2);
}

void require(ff_status status) {
    if (status != FF_OK) fail(NULL, "%s", ff_last_error());
}

void require_memory(const char *subject, const char *things, double bytes) {
    double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (present > 0 && bytes > present)
        fail(subject, "%s need %.3g GB of memory, but there are %.3g GB", things, 1e-9 * bytes,
             1e-9 * present);
}

void report_warning(const char *subject, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("warning: ", subject, format, arguments);
    va_end(arguments);
    funlockfile(stderr);
}

void report_progress(const char *unit, int64_t done, int64_t total) {
    static int is_terminal = -1;
    if (is_terminal < 0) is_terminal = isatty(STDERR_FILENO);
    if (!is_terminal) return;
    flockfile(stderr);
    erase_progress();
    progress_is_shown = done < total && total > 1;
    if (progress_is_shown)
        (void)fprintf(stderr, "%s %" PRId64 " of %" PRId64, unit, done + 1, total);
    funlockfile(stderr);
}

char *printable(char *text) {
    for (char *c = text; *c; c++)
        if (!isprint((unsigned char)*c)) *c = '?';
    return text;
}
