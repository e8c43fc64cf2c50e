/* The text that names a transform: [KIND:]FILE, or fsl:FILE,SOURCE,REFERENCE. */
#ifndef COMMAND_ARGUMENT_H
#define COMMAND_ARGUMENT_H

/* Whose convention a file follows. */
enum transform_kind { KIND_UNKNOWN, KIND_ITK, KIND_SPM, KIND_FSL, KIND_NIFTYREG, KIND_RAS };

struct transform_name {
    enum transform_kind kind;
    char *path;
    const char *source, *reference; /* NULL, or within the allocation of `path` */
};

/* Text that is the name of an existing file is not split, whatever colons and commas it holds. */
struct transform_name transform_name_parse(const char *text);
void transform_name_free(struct transform_name *name);

/* Fails because a file says that it is `description`, and the command line gave another kind. */
_Noreturn void refuse_kind(const struct transform_name *name, const char *description);

#endif
