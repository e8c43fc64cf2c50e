#include "text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "scoped.h"

/* Spreadsheets add quotes, and NumPy and MATLAB add brackets. */
static const char separators[] = " \t,;\"[]";

void numbers_append(struct numbers *numbers, double value) {
    if (numbers->count < COUNT_OF(numbers->value)) numbers->value[numbers->count] = value;
    numbers->count++;
}

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

char *trim(char *text) {
    text += strspn(text, " \t");
    for (size_t n = strlen(text); n > 0 && isspace((unsigned char)text[n - 1]);) text[--n] = '\0';
    return text;
}

char *text_next_line(struct text *text) {
    while (*text->rest) {
        char *line = text->rest, *end = line + strcspn(line, "\r\n");
        text->rest = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
        text->line++;
        *end = '\0';
        line[strcspn(line, "#")] = '\0';
        line = trim(line);
        if (line[strspn(line, separators)]) return line;
    }
    return NULL;
}

struct numbers text_numbers(const struct text *text, char *line) {
    struct numbers numbers = {0};
    for (char *word; (word = strsep(&line, separators));) {
        if (!*word) continue;
        char *end = NULL;
        double value = strtod(word, &end);
        if (!isascii((unsigned char)*end))
            fail(text->path,
                 "line %d: '%.40s' has a character that is not ASCII, such as a typographic minus "
                 "sign",
                 text->line, printable(word));
        if (*end || !isfinite(value))
            fail(text->path, "line %d: '%.40s' is not a finite number", text->line,
                 printable(word));
        numbers_append(&numbers, value);
    }
    return numbers;
}
