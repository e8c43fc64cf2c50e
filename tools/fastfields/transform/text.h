/* Lines of numbers in a text file, as programs and people write them. */
#ifndef COMMAND_TEXT_H
#define COMMAND_TEXT_H

#include <stdbool.h>

struct text {
    const char *path;
    char *rest;
    int line; /* the number of the last line that was returned */
};

/* `count` includes every number appended, but no more are stored than any transform has. */
struct numbers {
    int count;
    double value[15];
};

void numbers_append(struct numbers *numbers, double value);

bool starts_with(const char *text, const char *prefix);

/* Removes the white space at both ends, in place. */
char *trim(char *text);

/* The next line that holds more than a comment, or NULL. It is cut out of the text in place. */
char *text_next_line(struct text *text);

/* Fails, naming the line, unless it holds only finite numbers. */
struct numbers text_numbers(const struct text *text, char *line);

#endif
