#include "argument.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "report.h"
#include "scoped.h"

static const char *const kind_names[] = {
    [KIND_ITK] = "itk",           [KIND_SPM] = "spm", [KIND_FSL] = "fsl",
    [KIND_NIFTYREG] = "niftyreg", [KIND_RAS] = "ras",
};

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

static enum transform_kind kind_named(const char *text, size_t length) {
    for (int kind = KIND_ITK; kind < COUNT_OF(kind_names); kind++)
        if (strlen(kind_names[kind]) == length && strncasecmp(text, kind_names[kind], length) == 0)
            return (enum transform_kind)kind;
    return KIND_UNKNOWN;
}

static bool splits_into_files(const char *names, char *first_comma, char *second_comma) {
    *first_comma = *second_comma = '\0';
    bool all_exist = exists(names) && exists(first_comma + 1) && exists(second_comma + 1);
    *first_comma = *second_comma = ',';
    return all_exist;
}

/* With more than two commas, the two separators are those that leave three existing files. */
static void split_off_images(struct transform_name *name, const char *text) {
    char *first = NULL, *second = NULL;
    int pairs = 0, matches = 0;
    for (char *a = strchr(name->path, ','); a; a = strchr(a + 1, ','))
        for (char *b = strchr(a + 1, ','); b; b = strchr(b + 1, ','), pairs++) {
            bool is_match = splits_into_files(name->path, a, b);
            matches += is_match;
            if (!is_match && pairs > 0) continue;
            first = a;
            second = b;
        }
    if (matches > 1) fail_usage(text, "its commas split it into three files in more than one way");
    if (!first || (pairs > 1 && !matches) || first == name->path || second == first + 1 ||
        !second[1])
        fail_usage(text, "expected existing files, as fsl:FILE or fsl:FILE,SOURCE,REFERENCE");
    *first = *second = '\0';
    name->source = first + 1;
    name->reference = second + 1;
}

struct transform_name transform_name_parse(const char *text) {
    if (text[0] == '[' && !exists(text))
        fail_usage(text, "ANTs' [FILE,1] is written --inverse FILE, and [FILE,0] --transform FILE");
    struct transform_name name = {0};
    const char *path = text, *colon = strchr(text, ':');
    if (colon && !exists(text)) {
        name.kind = kind_named(text, (size_t)(colon - text));
        if (name.kind) path = colon + 1;
        if (!*path) fail_usage(text, "expected a file name after the colon");
        if (!name.kind && exists(colon + 1))
            fail_usage(text, "its kind is not itk, spm, fsl, niftyreg or ras");
    }
    const size_t size = strlen(path) + 1;
    name.path = memcpy(allocate_zeros(size, 1), path, size);
    if (name.kind == KIND_FSL && strchr(path, ',') && !exists(path)) split_off_images(&name, text);
    return name;
}

void transform_name_free(struct transform_name *name) {
    free(name->path);
}

void refuse_kind(const struct transform_name *name, const char *description) {
    fail(name->path, "is %s, so its kind cannot be %s", description, kind_names[name->kind]);
}
