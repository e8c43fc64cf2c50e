/* Messages on standard error. `subject` is the file or option that one is about, or NULL. */
#ifndef COMMAND_REPORT_H
#define COMMAND_REPORT_H

#include <fastfields/fastfields.h>

#define PRINTF_LIKE __attribute__((format(printf, 2, 3)))

/* These remove every unfinished output and exit: with 1, or with 2 for a wrong command line. */
_Noreturn PRINTF_LIKE void fail(const char *subject, const char *format, ...);
_Noreturn PRINTF_LIKE void fail_usage(const char *subject, const char *format, ...);

/* Fails with the library's message unless the status is FF_OK. */
void require(ff_status status);

/* Memory is handed out lazily, so a size that is far too large might not fail for minutes. */
void require_memory(const char *subject, const char *things, double bytes);

PRINTF_LIKE void report_warning(const char *subject, const char *format, ...);

/* One line that rewrites itself and goes away when done == total. Shown on a terminal only. */
void report_progress(const char *unit, int64_t done, int64_t total);

/* Makes text that came from a file safe to print, in place. */
char *printable(char *text);

#endif
