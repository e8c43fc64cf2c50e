/* The command line of a subcommand: its own options, and those that all share. */
#ifndef COMMAND_OPTIONS_H
#define COMMAND_OPTIONS_H

#include <fastfields/fastfields.h>

#include "io/grid.h"

enum { MAX_OPTIONS = 16 };

struct option_spec {
    const char *name;  /* with its two dashes */
    const char *value; /* what to call its value in the help; NULL if it takes none */
    const char *help;
};

struct repeated_option {
    int option; /* its place in the subcommand's table */
    const char *text;
};

struct arguments {
    char **files;
    int file_count;
    /* The text of each option, by its place in the subcommand's table; NULL if it is absent. */
    const char *option[MAX_OPTIONS];
    /* Every use of an option that repeats, in the order of the command line. */
    struct repeated_option *repeated;
    int repeated_count;
    int threads;
    DLDeviceType device;
    enum xform xform;
};

struct subcommand {
    const char *name;
    const char *files; /* as in the usage line */
    int min_files, max_files;
    const char *summary;
    struct option_spec options[MAX_OPTIONS];
    bool repeats[MAX_OPTIONS]; /* which of them may be given any number of times */
    void (*run)(const struct arguments *arguments);
};

/* argv[0] is the subcommand's name. Returns false after printing the help or the version. */
bool parse_arguments(struct arguments *arguments, const struct subcommand *subcommand, int argc,
                     char **argv);
void arguments_free(struct arguments *arguments);

int parse_integer(const char *text, const char *option, int lowest, int highest);
double parse_positive(const char *text, const char *option);

/* Any number, NaN and the infinities included. */
double parse_number(const char *text, const char *option);

/* 1 for the first word, 2 for the second, and 0 if the text is NULL. */
int parse_either(const char *text, const char *option, const char *first, const char *second);

void print_version(void);

#endif
