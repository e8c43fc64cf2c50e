/* Errors, warnings and progress, on standard error. `subject` is the file or option that a message
 * is about, or NULL. Any thread may warn or fail. */
#ifndef COMMAND_REPORT_H
#define COMMAND_REPORT_H

#include <fastfields/fastfields.h>

#define PRINTF_LIKE __attribute__((format(printf, 2, 3)))

/* These remove every unfinished output and exit: with 1, or with 2 for a wrong command line. */
_Noreturn PRINTF_LIKE void fail(const char *subject, const char *format, ...);
_Noreturn PRINTF_LIKE void fail_usage(const char *subject, const char *format, ...);

/* Fails with the library's message unless the status is FF_OK. */
void require(ff_status status);

/* Fails if `bytes` exceeds physical memory. With overcommit, the allocation itself might succeed,
 * and the process be killed minutes later. */
void require_memory(const char *subject, const char *things, double bytes);

PRINTF_LIKE void report_warning(const char *subject, const char *format, ...);

/* A progress line, which is erased when done == total. It is shown only on a terminal. */
void report_progress(const char *unit, int64_t done, int64_t total);

/* Makes text that came from a file safe to print, in place. */
char *printable(char *text);

#endif
