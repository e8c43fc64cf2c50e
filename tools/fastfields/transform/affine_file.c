#include "affine_file.h"

#include "io/filename.h"
#include "io/input.h"
#include "report.h"
#include "scoped.h"

enum { MAX_FILE_BYTES = 1 << 20 };

/* Spreadsheets add quotes, and NumPy and MATLAB add brackets. */
static const char separators[] = " \t,;\"[]";

struct text {
    const char *path;
    char *rest;
    int line;
};

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (size_t n = strlen(text); n > 0 && isspace((unsigned char)text[n - 1]);) text[--n] = '\0';
    return text;
}

/* The next line that holds more than a comment, or NULL. */
static char *next_line(struct text *text) {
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

static struct numbers parse_numbers(const struct text *text, char *line) {
    struct numbers numbers = {0};
    for (char *word; (word = strsep(&line, separators));) {
        if (!*word) continue;
        char *end = NULL;
        double value = strtod(word, &end);
        if (*end || !isfinite(value))
            fail(text->path, "line %d: '%.40s' is not a finite number", text->line,
                 printable(word));
        numbers_append(&numbers, value);
    }
    return numbers;
}

static struct affine parse_plain(struct text *text) {
    struct affine affine = {.ndim = 3};
    int rows = 0;
    for (char *line; (line = next_line(text)); rows++) {
        struct numbers row = parse_numbers(text, line);
        if (row.count != 4)
            fail(text->path, "line %d has %d numbers, expected a row of 4 (with decimal points)",
                 text->line, row.count);
        if (rows < 4) memcpy(affine.map.m[rows], row.value, sizeof affine.map.m[rows]);
    }
    if (rows != 4) fail(text->path, "has %d rows, expected a 4x4 matrix", rows);
    for (int column = 0; column < 4; column++) {
        if (fabs(affine.map.m[3][column] - (column == 3)) > 1e-6)
            fail(text->path, "the last row is not 0 0 0 1; is the matrix transposed?");
        affine.map.m[3][column] = column == 3;
    }
    if (filename_ends_with(text->path, ".mat"))
        report_warning(text->path, "read as RAS millimetres, output to input, which a matrix "
                                   "from FSL's FLIRT is not");
    return affine;
}

static struct affine parse_itk_text(struct text *text) {
    struct itk_chain chain = {0};
    struct itk_transform entry = {0};
    for (char *line; (line = next_line(text));) {
        char *key = trim(strsep(&line, ":"));
        if (line && strcmp(key, "Transform") == 0) {
            if (entry.type[0]) itk_chain_append(&chain, &entry, text->path);
            entry = (struct itk_transform){0};
            (void)snprintf(entry.type, sizeof entry.type, "%s", printable(trim(line)));
            itk_check_type(entry.type, text->path);
        } else if (line && entry.type[0] && !entry.parameters.count && !strcmp(key, "Parameters")) {
            entry.parameters = parse_numbers(text, line);
        } else if (line && entry.type[0] && !entry.fixed.count && !strcmp(key, "FixedParameters")) {
            entry.fixed = parse_numbers(text, line);
        } else {
            fail(text->path, "line %d: '%.40s' is unexpected here", text->line, printable(key));
        }
    }
    if (entry.type[0]) itk_chain_append(&chain, &entry, text->path);
    return chain.affine;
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

static struct affine parse_itk_binary(struct bytes *bytes) {
    struct itk_chain chain = {0};
    while (bytes->left > 0) {
        struct itk_transform entry = {0};
        char fixed_name[sizeof entry.type];
        read_record(bytes, entry.type, sizeof entry.type, &entry.parameters);
        itk_check_type(printable(entry.type), bytes->path);
        read_record(bytes, fixed_name, sizeof fixed_name, &entry.fixed);
        itk_chain_append(&chain, &entry, bytes->path);
    }
    return chain.affine;
}

static struct affine parse(const char *path, char *content, size_t size) {
    if (starts_with(content, "\x89HDF"))
        fail(path, "HDF5 transforms are not supported; save it as .txt or .mat, or as a field");
    if (filename_is_image(path)) fail(path, "is an image, not an affine; a field goes to --field");
    if (strlen(content) < size) return parse_itk_binary(&(struct bytes){path, content, size});

    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (starts_with(content, byte_order_mark)) content += strlen(byte_order_mark);
    struct text text = {path, content, 0};
    bool is_itk = strstr(content, "#Insight Transform File") || strstr(content, "\nParameters:");
    if (is_itk) return parse_itk_text(&text);
    return size < MAX_FILE_BYTES ? parse_plain(&text) : (struct affine){0};
}

struct affine affine_read(const char *path) {
    SCOPED(input_close) struct input input = input_open(path);
    SCOPED_MEMORY char *content = allocate_zeros(MAX_FILE_BYTES + 1, 1);
    size_t size = input_read_some(&input, content, MAX_FILE_BYTES);
    /* The size is checked after parsing, so that a large file of a known type gets the more
     * specific error. */
    struct affine affine = parse(path, content, size);
    if (size == MAX_FILE_BYTES) fail(path, "is too large to be an affine");
    if (affine.ndim == 0) fail(path, "holds no transform");
    if (!matrix_is_invertible(affine.map)) fail(path, "the transform is singular or not finite");
    return affine;
}
