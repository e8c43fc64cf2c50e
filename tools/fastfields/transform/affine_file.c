#include "affine_file.h"

#include <fnmatch.h>

#include "foreign.h"
#include "io/filename.h"
#include "itk_file.h"
#include "report.h"
#include "scoped.h"

enum { FIRST_READ_BYTES = 1 << 12, MAX_FILE_BYTES = 1 << 24 };

static _Noreturn void refuse_row(const struct text *text, int count, int expected) {
    const char *hint = expected == 3 ? ", like the first row" : "";
    if (count == 12) hint = "; AFNI's affines have 12, and need converting with nitransforms";
    if (count == 6) hint = "; motion parameters, as from SPM or MCFLIRT, are not read";
    fail(text->path, "line %d has %d numbers, expected a row of %d (with decimal points)%s",
         text->line, count, expected, hint);
}

/* Square matrices, one after another: 4x4, or 3x3 in 2-D. */
static struct affines parse_plain(struct text *text) {
    struct affines affines = {0};
    matrix map = matrix_identity();
    int rows = 0, size = 4;
    for (char *line; (line = text_next_line(text));) {
        const struct numbers numbers = text_numbers(text, line);
        if (rows == 0 && numbers.count == 3) size = 3;
        if (numbers.count != size) refuse_row(text, numbers.count, size);
        const int row = rows++ % size, last = size - 1;
        for (int column = 0; column < size; column++) {
            const double value = numbers.value[column];
            if (row < last)
                map.m[row][column < last ? column : 3] = value;
            else if (fabs(value - (column == last)) > 1e-6)
                fail(text->path, "line %d: the last row is not %s; is the matrix transposed?",
                     text->line, size == 4 ? "0 0 0 1" : "0 0 1, as a 2-D affine's is");
        }
        if (row == last) affines_append(&affines, map);
    }
    if (rows == 0 || rows % size)
        fail(text->path, "has %d rows, expected a %dx%d matrix, or one for each volume", rows, size,
             size);
    affines.ndim = size - 1;
    return affines;
}

/* FLIRT's and MCFLIRT's usual names. greedy names its RAS matrices .mat too. */
static bool may_be_from_flirt(const char *path) {
    return filename_has_extension(path, ".mat") || filename_has_extension(path, ".fsl") ||
           filename_has_extension(path, ".xfm") || !fnmatch("*MAT_[0-9][0-9][0-9][0-9]", path, 0);
}

/* RNiftyReg states the convention in a comment. */
static void settle_plain_kind(struct transform_name *name, const char *content) {
    if (name->kind == KIND_ITK || name->kind == KIND_SPM) refuse_kind(name, "a plain matrix");
    if (strstr(content, "# affineType: fsl")) {
        if (name->kind && name->kind != KIND_FSL) refuse_kind(name, "marked as FLIRT's matrix");
        name->kind = KIND_FSL;
    } else if (strstr(content, "# affineType: niftyreg")) {
        if (name->kind == KIND_FSL) refuse_kind(name, "marked as NiftyReg's matrix");
        name->kind = KIND_NIFTYREG;
    } else if (!name->kind && !may_be_from_flirt(name->path)) {
        name->kind = KIND_RAS;
    }
}

static struct affines parse(struct transform_name *name, char *content, size_t size) {
    const bool is_binary = strlen(content) < size;
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    struct text text = {name->path, content, 0};
    if (starts_with(content, byte_order_mark)) text.rest += strlen(byte_order_mark);
    if (!is_binary && !strstr(content, "#Insight Transform File") &&
        !strstr(content, "\nParameters:")) {
        settle_plain_kind(name, content);
        return size < MAX_FILE_BYTES ? parse_plain(&text) : (struct affines){0};
    }
    const struct affines affines =
        is_binary ? itk_parse_binary(content, size, name->path) : itk_parse_text(&text);
    if (name->kind && name->kind != KIND_ITK) refuse_kind(name, "an ITK transform");
    name->kind = KIND_ITK;
    return affines;
}

/* Up to MAX_FILE_BYTES, and then a zero. The file may be a pipe, whose size is unknown. */
static char *read_content(struct input *input, size_t *size) {
    char *content = allocate_zeros(FIRST_READ_BYTES + 1, 1);
    *size = input_read_some(input, content, FIRST_READ_BYTES);
    refuse_foreign_format(input->path, content, *size);
    for (size_t full = FIRST_READ_BYTES; *size == full && full < MAX_FILE_BYTES; full *= 2) {
        content = reallocate_zeros(content, full, 2 * full + 1);
        *size += input_read_some(input, content + full, full);
    }
    return content;
}

struct affines affine_file_read(struct input input, struct transform_name *name) {
    const char *path = name->path;
    size_t size = 0;
    SCOPED_MEMORY char *content = read_content(&input, &size);
    input_close(&input);
    /* The size is checked after parsing, so that a large file of a known type gets the more
     * specific error. */
    const struct affines affines = parse(name, content, size);
    if (size == MAX_FILE_BYTES) fail(path, "is too large to be an affine");
    if (affines.count == 0) fail(path, "holds no transform");
    if (affines.ndim == 2 && name->kind == KIND_FSL) refuse_kind(name, "a 3x3 matrix");
    if (affines.ndim == 2 && !name->kind) name->kind = KIND_RAS;
    for (int i = 0; i < affines.count; i++) {
        if (matrix_is_invertible(affines.maps[i])) continue;
        if (affines.count == 1) fail(path, "the transform is singular or not finite");
        fail(path, "transform %d of %d is singular or not finite", i + 1, affines.count);
    }
    return affines;
}
