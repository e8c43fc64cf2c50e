#include "itk_file.h"

#include "itk_transform.h"
#include "report.h"

struct entries {
    const char *path;
    struct affines affines;
    bool is_composite;
};

static void add_entry(struct entries *entries, const struct itk_transform *entry) {
    struct affines *affines = &entries->affines;
    const int ndim = itk_type_ndim(entry->type, entries->path);
    if (affines->ndim && affines->ndim != ndim) fail(entries->path, "mixes 2-D and 3-D transforms");
    const matrix map = itk_transform_matrix(entry, entries->path);
    if (starts_with(entry->type, "CompositeTransform")) {
        if (affines->ndim) fail(entries->path, "has a CompositeTransform after its first entry");
        entries->is_composite = true;
    } else if (entries->is_composite && affines->count) {
        /* The last entry acts on the point first. */
        affines->maps[0] = matrix_product(affines->maps[0], map);
    } else {
        affines_append(affines, map);
    }
    affines->ndim = ndim;
}

struct affines itk_parse_text(struct text *text) {
    struct entries entries = {.path = text->path};
    struct itk_transform entry = {0};
    for (char *line; (line = text_next_line(text));) {
        char *key = trim(strsep(&line, ":"));
        if (line && strcmp(key, "Transform") == 0) {
            if (entry.type[0]) add_entry(&entries, &entry);
            entry = (struct itk_transform){0};
            (void)snprintf(entry.type, sizeof entry.type, "%s", printable(trim(line)));
            itk_type_ndim(entry.type, text->path); /* names a nonlinear type before its numbers */
        } else if (line && entry.type[0] && !entry.parameters.count && !strcmp(key, "Parameters")) {
            entry.parameters = text_numbers(text, line);
        } else if (line && entry.type[0] && !entry.fixed.count && !strcmp(key, "FixedParameters")) {
            entry.fixed = text_numbers(text, line);
        } else {
            fail(text->path, "line %d: '%.40s' is unexpected here", text->line, printable(key));
        }
    }
    if (entry.type[0]) add_entry(&entries, &entry);
    return entries.affines;
}

struct bytes {
    const char *path;
    const char *rest;
    size_t left;
};

static void read_bytes(struct bytes *bytes, void *to, size_t size) {
    if (size > bytes->left) fail(bytes->path, "truncated: it ends within a MATLAB record");
    memcpy(to, bytes->rest, size);
    bytes->rest += size;
    bytes->left -= size;
}

static double read_real(struct bytes *bytes, bool single) {
    float narrow = 0;
    double wide = 0;
    read_bytes(bytes, single ? (void *)&narrow : &wide, single ? sizeof narrow : sizeof wide);
    return single ? narrow : wide;
}

/* One little-endian MATLAB version 4 record, which is all that ITK writes. */
static void read_record(struct bytes *bytes, char *name, size_t name_size, struct numbers *values) {
    enum { DOUBLE = 0, SINGLE = 10 };
    struct {
        uint32_t type, rows, columns, is_complex, name_length;
    } record;
    read_bytes(bytes, &record, sizeof record);
    if ((record.type != DOUBLE && record.type != SINGLE) || record.is_complex ||
        record.name_length >= name_size)
        fail(bytes->path, "not an affine: neither UTF-8 text nor a .mat file from ITK or ANTs");
    read_bytes(bytes, name, record.name_length);
    for (uint64_t i = 0; i < (uint64_t)record.rows * record.columns; i++)
        numbers_append(values, read_real(bytes, record.type == SINGLE));
}

struct affines itk_parse_binary(const char *content, size_t size, const char *path) {
    struct entries entries = {.path = path};
    for (struct bytes bytes = {path, content, size}; bytes.left > 0;) {
        struct itk_transform entry = {0};
        char fixed_name[sizeof entry.type];
        read_record(&bytes, entry.type, sizeof entry.type, &entry.parameters);
        itk_type_ndim(printable(entry.type), path);
        read_record(&bytes, fixed_name, sizeof fixed_name, &entry.fixed);
        add_entry(&entries, &entry);
    }
    return entries.affines;
}
