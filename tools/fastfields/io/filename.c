#include "filename.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "scoped.h"

static bool has_suffix_at(const char *path, size_t end, const char *suffix) {
    size_t length = strlen(suffix);
    return end >= length && strncasecmp(path + end - length, suffix, length) == 0;
}

bool filename_ends_with(const char *path, const char *suffix) {
    return has_suffix_at(path, strlen(path), suffix);
}

static size_t length_without_gz(const char *path) {
    return strlen(path) - (filename_ends_with(path, ".gz") ? strlen(".gz") : 0);
}

bool filename_has_extension(const char *path, const char *extension) {
    return has_suffix_at(path, length_without_gz(path), extension);
}

bool filename_is_pair(const char *path) {
    return filename_has_extension(path, ".hdr") || filename_has_extension(path, ".img");
}

bool filename_is_image(const char *path) {
    return filename_has_extension(path, ".nii") || filename_is_pair(path);
}

char *filename_in_pair(const char *path, const char *extension) {
    size_t size = strlen(path) + 1;
    char *name = memcpy(allocate_zeros(size, 1), path, size);
    char *letter = name + length_without_gz(path) - strlen(extension);
    for (; *extension; extension++, letter++)
        *letter = (char)(isupper((unsigned char)*letter) ? toupper(*extension) : *extension);
    return name;
}

char *filename_toggle_gz(const char *path) {
    const size_t length = length_without_gz(path), size = length + sizeof ".gz";
    const char *gz = length > 0 && isupper((unsigned char)path[length - 1]) ? ".GZ" : ".gz";
    char *name = allocate_bytes(size);
    (void)snprintf(name, size, "%.*s%s", (int)length, path, path[length] ? "" : gz);
    return name;
}
