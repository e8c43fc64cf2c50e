/* Fuzzes the command's file readers. The input's first byte chooses the command line, and the rest
 * is the file. */
#include <getopt.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/subcommands.h"
#include "io/output.h"
#include "io/staging.h"
#include "report.h"
#include "scoped.h"

/* `file` is the name that the input gets. Every output is computed, but none is written. */
static const struct {
    const struct subcommand *subcommand;
    const char *file, *command_line;
} commands[] = {
    {&info_subcommand, "in.txt", "in.txt"},
    {&info_subcommand, "in.nii", "in.nii"},
    {&warp_subcommand, "in.nii", "in.nii out.nii --order 3 --dtype int16 --png out.png"},
    {&warp_subcommand, "in.nii", "in.nii out.nii --labels --xform qform"},
    {&warp_subcommand, "in.nii", "in.nii out.nii --field in.nii"},
    {&resize_subcommand, "in.nii", "in.nii out.nii --shape 3,2,5"},
    {&invert_subcommand, "in.nii", "in.nii out.nii"},
    {&jacobian_subcommand, "in.nii", "in.nii out.nii"},
    {&denoise_subcommand, "in.nii", "in.nii out.nii --iterations 1"},
    {&distance_subcommand, "in.nii", "in.nii out.nii --signed"},
    {&register_subcommand, "in.nii", "in.nii in.nii --field out.nii"},
    {&warp_subcommand, "in.hdr", "in.hdr out.hdr --like in.hdr --antialias"},
    {&warp_subcommand, "in.txt",
     "scan.nii out.nii --inverse in.txt --transform fsl:in.txt,scan.nii,scan.nii"},
    {&compose_subcommand, "in.nii", "out.nii --like scan.nii --inverse in.nii --transform in.nii"},
    {&smooth_subcommand, "in.nii", "in.nii out.nii --fwhm 2"},
};

/* The command exits on a failure. Here it jumps back instead, so its memory is tracked, to be
 * released afterwards. */
static jmp_buf after_failure;
static bool is_running;
static void *blocks[256];

static void *track(void *address) {
    for (int i = 0; is_running && i < COUNT_OF(blocks); i++)
        if (!blocks[i]) return blocks[i] = address;
    return address;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
#define WRAPPED(type, name, ...)     \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

WRAPPED(void, _exit, int code) {
    if (is_running) longjmp(after_failure, 1);
    __real__exit(code);
}

WRAPPED(void *, malloc, size_t size) {
    return track(__real_malloc(size));
}

WRAPPED(void *, calloc, size_t count, size_t size) {
    return track(__real_calloc(count, size));
}

WRAPPED(void, free, void *address) {
    for (int i = 0; is_running && i < COUNT_OF(blocks); i++)
        if (blocks[i] == address) blocks[i] = NULL;
    __real_free(address);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

struct output *output_open(__attribute__((unused)) const char *path,
                           __attribute__((unused)) bool gzip) {
    return NULL;
}

/* The sanitizer checks that all of it may be read. */
void output_write(__attribute__((unused)) struct output *output, const void *data, size_t size) {
    (void)fwrite(data, 1, size < 8 ? size : 8, stdout);
    if (size) (void)putchar(((const char *)data)[size - 1]);
}

void staging_discard(void) {}

static void run(const struct subcommand *subcommand, const char *command_line) {
    char text[128], *argv[16] = {text}, *rest = text;
    int argc = 1;
    (void)snprintf(text, sizeof text, "%s --threads 1", command_line);
    while (rest) argv[argc++] = strsep(&rest, " ");
    SCOPED(arguments_free) struct arguments arguments = {0};
    optind = 0;
    if (parse_arguments(&arguments, subcommand, argc, argv)) subcommand->run(&arguments);
}

static void save(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) abort();
}

/* The files that do not vary: a small series, and the other half of in.hdr. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerInitialize(__attribute__((unused)) int *argc, __attribute__((unused)) char ***argv) {
    const struct {
        nifti_1_header header;
        uint8_t extension_flag[4], voxels[3 * 3 * 3 * 2];
    } scan = {{.sizeof_hdr = sizeof scan.header,
               .dim = {4, 3, 3, 3, 2},
               .datatype = DT_UINT8,
               .pixdim = {1, 1, 2, 3},
               .qform_code = 1,
               .magic = "n+1"},
              .voxels = {1, 2, 3}};
    save("scan.nii", &scan, sizeof scan);
    save("in.img", &scan, sizeof scan);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    const int choice = data[0] % COUNT_OF(commands);
    save(commands[choice].file, data + 1, size - 1);
    const int first_descriptor = dup(STDIN_FILENO);
    is_running = true;
    if (!setjmp(after_failure)) run(commands[choice].subcommand, commands[choice].command_line);
    is_running = false;
    for (int i = 0; i < COUNT_OF(blocks); i++) free(blocks[i]);
    memset(blocks, 0, sizeof blocks);
    closefrom(first_descriptor);
    return 0;
}
