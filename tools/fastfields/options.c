#include "options.h"

#include <getopt.h>

#include "report.h"
#include "scoped.h"

enum { THREADS, DEVICE, XFORM, HELP, VERSION, SHARED_COUNT };
enum { ALL_COUNT = SHARED_COUNT + MAX_OPTIONS, FIRST_CODE = 256 };

static const struct option_spec shared_options[SHARED_COUNT] = {
    [THREADS] = {"--threads", "N", "the most CPU threads to use (default: all)"},
    [DEVICE] = {"--device", "cpu|cuda", "where to compute (default: cpu)"},
    [XFORM] = {"--xform", "sform|qform", "the matrix to use if a header has both (default: sform)"},
    [HELP] = {"--help", NULL, "show this help"},
    [VERSION] = {"--version", NULL, "show the version"},
};

/* The shared options come first. Past the last option, the name is NULL. */
static const struct option_spec *spec_at(const struct subcommand *subcommand, int i) {
    return i < SHARED_COUNT ? &shared_options[i] : &subcommand->options[i - SHARED_COUNT];
}

static void print_options(const struct option_spec *specs, int most) {
    for (int i = 0; i < most && specs[i].name; i++) {
        int width = printf("  %s %s", specs[i].name, specs[i].value ? specs[i].value : "");
        printf("%*s%s\n", 27 - width, "", specs[i].help);
    }
}

static void print_help(const struct subcommand *subcommand) {
    printf("usage: fastfields %s %s [OPTION]...\n\n%s.\n\n", subcommand->name, subcommand->files,
           subcommand->summary);
    print_options(subcommand->options, MAX_OPTIONS);
    print_options(shared_options, SHARED_COUNT);
}

void print_version(void) {
    printf("fastfields %s\n", ff_version());
}

/* getopt_long takes any unique prefix, which a later option could make ambiguous. */
static void refuse_abbreviation(char **argv, const char *name) {
    const char *word = argv[optarg == argv[optind - 1] ? optind - 2 : optind - 1];
    if (strcspn(word, "=") != strlen(name)) fail_usage(word, "write it in full, as %s", name);
}

static void collect_options(const char *given[ALL_COUNT], struct arguments *arguments,
                            const struct subcommand *subcommand, int argc, char **argv) {
    struct option table[ALL_COUNT + 1] = {0};
    for (int i = 0; i < ALL_COUNT && spec_at(subcommand, i)->name; i++) {
        const struct option_spec *spec = spec_at(subcommand, i);
        table[i] =
            (struct option){spec->name + strlen("--"),
                            spec->value ? required_argument : no_argument, NULL, FIRST_CODE + i};
    }
    static char program[] = "fastfields"; /* getopt_long starts its messages with argv[0] */
    argv[0] = program;
    for (int code; (code = getopt_long(argc, argv, "h", table, NULL)) != -1;) {
        if (code == '?') fail_usage(NULL, "see 'fastfields %s --help'", subcommand->name);
        int i = code == 'h' ? HELP : code - FIRST_CODE;
        const struct option_spec *spec = spec_at(subcommand, i);
        const bool repeats = i >= SHARED_COUNT && subcommand->repeats[i - SHARED_COUNT];
        if (code != 'h') refuse_abbreviation(argv, spec->name);
        if (given[i] && !repeats) fail_usage(spec->name, "may be given only once");
        if (optarg && !*optarg) fail_usage(spec->name, "its value is empty");
        given[i] = optarg ? optarg : "";
        if (repeats)
            arguments->repeated[arguments->repeated_count++] =
                (struct repeated_option){i - SHARED_COUNT, given[i]};
    }
}

bool parse_arguments(struct arguments *arguments, const struct subcommand *subcommand, int argc,
                     char **argv) {
    const char *given[ALL_COUNT] = {0};
    *arguments =
        (struct arguments){.repeated = allocate_zeros((size_t)argc, sizeof *arguments->repeated)};
    collect_options(given, arguments, subcommand, argc, argv);
    if (given[HELP]) print_help(subcommand);
    if (given[VERSION]) print_version();
    if (given[HELP] || given[VERSION]) return false;

    arguments->files = argv + optind;
    arguments->file_count = argc - optind;
    if (arguments->file_count < subcommand->min_files ||
        arguments->file_count > subcommand->max_files)
        fail_usage(subcommand->name, "expected %s, got %d file name%s", subcommand->files,
                   arguments->file_count, arguments->file_count == 1 ? "" : "s");
    for (int i = 0; i < MAX_OPTIONS; i++) arguments->option[i] = given[SHARED_COUNT + i];
    if (given[THREADS])
        arguments->threads = parse_integer(given[THREADS], "--threads", 0, FF_MAX_THREADS);
    bool cuda = parse_either(given[DEVICE], "--device", "cpu", "cuda") == 2;
    arguments->device = cuda ? kDLCUDA : kDLCPU;
    arguments->xform = (enum xform)parse_either(given[XFORM], "--xform", "sform", "qform");
    return true;
}

void arguments_free(struct arguments *arguments) {
    free(arguments->repeated);
}

int parse_integer(const char *text, const char *option, int lowest, int highest) {
    char *end = NULL;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < lowest || value > highest)
        fail_usage(option, "got '%s', expected a whole number from %d to %d", text, lowest,
                   highest);
    return (int)value;
}

double parse_positive(const char *text, const char *option) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (*end || !(value > 0 && isfinite(value)))
        fail_usage(option, "got '%s', expected a positive number", text);
    return value;
}

double parse_number(const char *text, const char *option) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (*end) fail_usage(option, "got '%s', expected a number or nan", text);
    return value;
}

int parse_either(const char *text, const char *option, const char *first, const char *second) {
    if (!text) return 0;
    if (strcmp(text, first) == 0) return 1;
    if (strcmp(text, second) == 0) return 2;
    fail_usage(option, "got '%s', expected %s or %s", text, first, second);
}
