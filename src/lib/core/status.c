/* The message of each thread's last error. */
#include <stdarg.h>
#include <stdio.h>

#include "fail.h"

static _Thread_local char message[320];

void ff_set_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

const char *ff_last_error(void) {
    return message;
}
