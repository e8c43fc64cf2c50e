#include "gzip.h"

#include <errno.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>
#include <unistd.h>

#include "report.h"
#include "scoped.h"

enum { MAGIC_BYTES = 3, BUFFER_BYTES = 1 << 18, MAX_CALL_BYTES = 1 << 30 };
enum { HAS_HEADER_CRC = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16, RESERVED_FLAGS = 0xe0 };

/* The magic number and the method; no flags, no date; the fastest compression, on Unix. */
const uint8_t gzip_header[GZIP_HEADER_BYTES] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 4, 3};

bool gzip_has_magic(const uint8_t *start, size_t size) {
    return size >= MAGIC_BYTES && memcmp(start, gzip_header, MAGIC_BYTES) == 0;
}

struct inflater {
    int descriptor;
    const char *path;
    bool has_ended;
    struct inflate_state state;
    uint8_t buffer[];
};

static _Noreturn void fail_as_truncated(const struct inflater *inflater) {
    fail(inflater->path, "truncated: the gzip stream ends early");
}

static _Noreturn void fail_as_corrupt(const struct inflater *inflater) {
    fail(inflater->path, "corrupt: the gzip data or its checksum is wrong");
}

/* Refills an empty buffer. Returns false at the end of the file. */
static bool has_input(struct inflater *inflater) {
    if (inflater->state.avail_in > 0) return true;
    const ssize_t got = read(inflater->descriptor, inflater->buffer, BUFFER_BYTES);
    if (got < 0) fail(inflater->path, "cannot read: %s", strerror(errno));
    inflater->state.next_in = inflater->buffer;
    inflater->state.avail_in = (uint32_t)got;
    return got > 0;
}

static int next_byte(struct inflater *inflater) {
    if (!has_input(inflater)) fail_as_truncated(inflater);
    inflater->state.avail_in--;
    return *inflater->state.next_in++;
}

static bool accept_byte(struct inflater *inflater, int byte) {
    return has_input(inflater) && *inflater->state.next_in == byte && next_byte(inflater) == byte;
}

static void skip_bytes(struct inflater *inflater, int count) {
    for (int i = 0; i < count; i++) next_byte(inflater);
}

static void skip_string(struct inflater *inflater) {
    while (next_byte(inflater) != 0) {
    }
}

/* Returns false if no member follows. The header is parsed here because isal_inflate() keeps no
 * record of its flags from one buffer to the next. */
static bool begin_member(struct inflater *inflater) {
    while (accept_byte(inflater, 0)) {
    }
    if (!accept_byte(inflater, gzip_header[0]) || !accept_byte(inflater, gzip_header[1]))
        return false;
    const int method = next_byte(inflater), flags = next_byte(inflater);
    if (method != gzip_header[2] || flags & RESERVED_FLAGS) fail_as_corrupt(inflater);
    skip_bytes(inflater, GZIP_HEADER_BYTES - MAGIC_BYTES - 1);
    if (flags & HAS_EXTRA) {
        const int low = next_byte(inflater), high = next_byte(inflater);
        skip_bytes(inflater, low + 256 * high);
    }
    if (flags & HAS_NAME) skip_string(inflater);
    if (flags & HAS_COMMENT) skip_string(inflater);
    if (flags & HAS_HEADER_CRC) skip_bytes(inflater, 2);
    isal_inflate_reset(&inflater->state);
    inflater->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    return true;
}

struct inflater *inflater_make(int descriptor, const char *path, const uint8_t *start,
                               size_t size) {
    struct inflater *inflater =
        allocate_bytes(sizeof *inflater + (size > BUFFER_BYTES ? size : BUFFER_BYTES));
    inflater->descriptor = descriptor;
    inflater->path = path;
    isal_inflate_init(&inflater->state);
    inflater->state.next_in = memcpy(inflater->buffer, start, size);
    inflater->state.avail_in = (uint32_t)size;
    inflater->has_ended = !begin_member(inflater);
    return inflater;
}

size_t inflater_read(struct inflater *inflater, void *data, size_t size) {
    struct inflate_state *state = &inflater->state;
    state->next_out = data;
    state->avail_out = size < MAX_CALL_BYTES ? (uint32_t)size : MAX_CALL_BYTES;
    while (!inflater->has_ended && state->next_out == data) {
        if (state->block_state == ISAL_BLOCK_FINISH) {
            inflater->has_ended = !begin_member(inflater);
            continue;
        }
        const bool is_starved = !has_input(inflater);
        if (isal_inflate(state) != ISAL_DECOMP_OK) fail_as_corrupt(inflater);
        if (is_starved && state->next_out == data && state->block_state != ISAL_BLOCK_FINISH)
            fail_as_truncated(inflater);
    }
    return (size_t)(state->next_out - (uint8_t *)data);
}

/* On scans, ISA-L's level 1 is within 3% of the size of zlib's, and its higher levels gain 1%. */
uint8_t *gzip_deflate(uint8_t *data, size_t size, bool is_last, size_t *deflated_size) {
    const size_t room = size + size / 256 + ISAL_DEF_MAX_HDR_SIZE;
    uint8_t *deflated = allocate_bytes(room);
    SCOPED_MEMORY uint8_t *scratch = allocate_bytes(ISAL_DEF_LVL1_DEFAULT);
    struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = scratch;
    stream.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream.flush = is_last ? NO_FLUSH : FULL_FLUSH;
    stream.end_of_stream = is_last;
    stream.next_in = data;
    stream.avail_in = (uint32_t)size;
    stream.next_out = deflated;
    stream.avail_out = (uint32_t)room;
    const int status = isal_deflate_stateless(&stream);
    if (status != COMP_OK) fail(NULL, "cannot compress: ISA-L gives error %d", status);
    *deflated_size = stream.total_out;
    return deflated;
}

void gzip_checksum_add(struct gzip_checksum *checksum, const uint8_t *data, size_t size) {
    checksum->crc = crc32_gzip_refl(checksum->crc, data, size);
    checksum->size += (uint32_t)size;
}

void gzip_trailer(uint8_t trailer[GZIP_TRAILER_BYTES], struct gzip_checksum checksum) {
    for (int i = 0; i < 4; i++) {
        trailer[i] = (uint8_t)(checksum.crc >> 8 * i);
        trailer[i + 4] = (uint8_t)(checksum.size >> 8 * i);
    }
}
