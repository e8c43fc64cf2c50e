/* The fastfields command: runs one subcommand, and commits its output files if it succeeds. */
#include <errno.h>

#include "cmd/subcommands.h"
#include "io/output.h"
#include "report.h"
#include "scoped.h"

static const struct subcommand *const subcommands[] = {&warp_subcommand,
                                                       &compose_subcommand,
                                                       &resize_subcommand,
                                                       &smooth_subcommand,
                                                       &register_subcommand,
                                                       &invert_subcommand,
                                                       &jacobian_subcommand,
                                                       &denoise_subcommand,
                                                       &distance_subcommand,
                                                       &info_subcommand,
                                                       NULL};

static void print_overview(FILE *stream) {
    (void)fputs("usage: fastfields COMMAND [FILE]... [OPTION]...\n\n", stream);
    for (int i = 0; subcommands[i]; i++)
        (void)fprintf(stream, "  %-10s%s\n", subcommands[i]->name, subcommands[i]->summary);
    (void)fputs("\n'fastfields COMMAND --help' lists the options of a command.\n", stream);
}

static const struct subcommand *find_subcommand(const char *name) {
    for (int i = 0; subcommands[i]; i++)
        if (strcmp(subcommands[i]->name, name) == 0) return subcommands[i];
    fail_usage(name, "not a command; see 'fastfields --help'");
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return 2;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_overview(stdout);
    } else if (strcmp(argv[1], "--version") == 0) {
        print_version();
    } else {
        const struct subcommand *subcommand = find_subcommand(argv[1]);
        SCOPED(arguments_free) struct arguments arguments;
        if (parse_arguments(&arguments, subcommand, argc - 1, argv + 1))
            subcommand->run(&arguments);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("standard output", "cannot write: %s", strerror(errno));
    outputs_commit();
    return 0;
}
