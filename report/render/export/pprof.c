/* pprof's profile.proto. The numbers in the enums are that file's field numbers. */
#include <string.h>
#include <zlib.h>

#include "report/render/document/escape.h"
#include "report/render/export/export.h"
#include "store/base/text.h"

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS,
};
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum {
    MAPPING_ID = 1,
    MAPPING_START,
    MAPPING_LIMIT,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
    MAPPING_HAS_INLINING,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };
enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

/* Only offsets are known, so each module gets a made-up range of addresses this large. */
#define MODULE_SPAN (1ULL << 40)

typedef struct {
    const pl_profile *profile;
    pl_buffer bytes; /* protobuf lets the fields of a message come in any order */
    pl_index strings, functions;
    bool *location_written;
} encoder;

static void put_varint(pl_buffer *out, uint64_t value)
{
    unsigned char bytes[10];
    size_t size = 0;
    do {
        bytes[size++] = (value & 0x7f) | (value > 0x7f ? 0x80 : 0);
    } while (value >>= 7);
    pl_buffer_add(out, bytes, size);
}

static void put_number(pl_buffer *out, unsigned field, uint64_t value)
{
    put_varint(out, field << 3 | WIRE_VARINT);
    put_varint(out, value);
}

/* Empties the message. */
static void put_message(pl_buffer *out, unsigned field, pl_buffer *message)
{
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, message->size);
    pl_buffer_add(out, message->bytes, message->size);
    pl_buffer_clear(message);
}

static uint32_t string_number(encoder *e, const char *text)
{
    PL_AUTO pl_buffer line = { 0 };
    escape_line(&line, text ? text : "");
    size_t known = e->strings.entries.count;
    uint32_t number = pl_index_add(&e->strings, line.bytes, line.size);
    if (number == known)
        put_message(&e->bytes, PROFILE_STRING, &line);
    return number;
}

static void put_sample_type(encoder *e, const char *type, const char *unit)
{
    pl_buffer message = { 0 };
    put_number(&message, VALUE_TYPE, string_number(e, type));
    put_number(&message, VALUE_UNIT, string_number(e, unit));
    put_message(&e->bytes, PROFILE_SAMPLE_TYPE, &message);
}

static void put_mapping(encoder *e, const pl_module *module)
{
    uint64_t id = module - e->profile->modules.items + 1;
    pl_buffer message = { 0 };
    put_number(&message, MAPPING_ID, id);
    put_number(&message, MAPPING_START, id * MODULE_SPAN);
    put_number(&message, MAPPING_LIMIT, (id + 1) * MODULE_SPAN - 1);
    put_number(&message, MAPPING_FILE, string_number(e, module->path));
    put_number(&message, MAPPING_BUILD_ID, string_number(e, module->build_id));
    /* Or pprof would resolve the names again, against whatever build is there by then. */
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINING; field++)
        put_number(&message, field, true);
    put_message(&e->bytes, PROFILE_MAPPING, &message);
}

/* pprof takes the first mapping for the program. */
static void put_mappings(encoder *e, const char *executable)
{
    const pl_module *program = NULL;
    PL_EACH (module, e->profile->modules)
        if (executable && !strcmp(pl_file_name(module->path), pl_file_name(executable)))
            program = module;
    if (program)
        put_mapping(e, program);
    PL_EACH (module, e->profile->modules)
        if (module != program)
            put_mapping(e, module);
}

static uint32_t function_id(encoder *e, const pl_shown_frame *frame)
{
    PL_AUTO char *name = pl_frame_name(frame);
    uint32_t key[2];
    key[0] = string_number(e, name);
    key[1] = string_number(e, frame->source.file);
    size_t known = e->functions.entries.count;
    uint32_t id = pl_index_add(&e->functions, key, sizeof key) + 1;
    if (id > known) {
        pl_buffer message = { 0 };
        put_number(&message, FUNCTION_ID, id);
        put_number(&message, FUNCTION_NAME, key[0]);
        put_number(&message, FUNCTION_SYSTEM_NAME, key[0]);
        put_number(&message, FUNCTION_FILE, key[1]);
        put_message(&e->bytes, PROFILE_FUNCTION, &message);
    }
    return id;
}

static void put_location(encoder *e, uint32_t number)
{
    const pl_location *location = &e->profile->locations.items[number];
    uint64_t mapping = location->module == PL_NONE ? 0 : location->module + 1;
    pl_buffer message = { 0 }, line = { 0 };
    put_number(&message, LOCATION_ID, number + 1);
    put_number(&message, LOCATION_MAPPING, mapping);
    put_number(&message, LOCATION_ADDRESS, mapping * MODULE_SPAN + location->offset);
    PL_AUTO pl_shown_frames frames = { 0 };
    pl_stack_frames(e->profile, &(pl_stack){ .locations = { &number, 1, 1 } }, &frames);
    PL_EACH (frame, frames) {
        put_number(&line, LINE_FUNCTION, function_id(e, frame));
        put_number(&line, LINE_NUMBER, frame->source.line);
        put_message(&message, LOCATION_LINE, &line);
    }
    put_message(&e->bytes, PROFILE_LOCATION, &message);
    e->location_written[number] = true;
}

static void put_sample(encoder *e, const pl_stack *stack, pl_usage usage)
{
    pl_buffer message = { 0 }, label = { 0 };
    PL_EACH (location, stack->locations) {
        if (!e->location_written[*location])
            put_location(e, *location);
        put_number(&message, SAMPLE_LOCATION, *location + 1);
    }
    put_number(&message, SAMPLE_VALUE, usage.blocks);
    put_number(&message, SAMPLE_VALUE, usage.bytes);
    put_number(&label, LABEL_KEY, string_number(e, "heap"));
    put_number(&label, LABEL_TEXT, string_number(e, stack->heap));
    put_message(&message, SAMPLE_LABEL, &label);
    put_message(&e->bytes, PROFILE_SAMPLE, &message);
}

static bool write_gzip(const pl_buffer *bytes, FILE *out, pl_error *err)
{
    enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    z_stream stream = { .next_in = (Bytef *)bytes->bytes, .avail_in = bytes->size };
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return pl_fail(err, "cannot compress the profile");
    stream.avail_out = deflateBound(&stream, bytes->size);
    PL_AUTO Bytef *packed = stream.next_out = pl_alloc(stream.avail_out, 1);
    bool ok =
        deflate(&stream, Z_FINISH) == Z_STREAM_END || pl_fail(err, "cannot compress the profile");
    fwrite(packed, 1, stream.total_out, out);
    deflateEnd(&stream);
    return ok;
}

bool export_pprof(const export_request *request, FILE *out, pl_error *err)
{
    const pl_run *run = &request->recording->run;
    const pl_profile *profile = &request->recording->profile;
    encoder e = { profile, .location_written = pl_alloc(profile->locations.count, sizeof(bool)) };
    string_number(&e, ""); /* the table must begin with it */
    put_sample_type(&e, "inuse_objects", "count");
    put_sample_type(&e, "inuse_space", "bytes");
    put_mappings(&e, run->executable);
    PL_EACH (stack, profile->stacks) {
        pl_usage usage = export_usage(request, stack);
        if (usage.bytes)
            put_sample(&e, stack, usage);
    }
    if (run->started_at > 0 && run->started_at + run->duration_s < 0x1p63 / 1e9) {
        put_number(&e.bytes, PROFILE_TIME_NANOS, (uint64_t)(1e9 * run->started_at));
        put_number(&e.bytes, PROFILE_DURATION_NANOS, (uint64_t)(1e9 * run->duration_s));
    }
    bool ok = write_gzip(&e.bytes, out, err);
    free(e.location_written);
    pl_index_clear(&e.functions);
    pl_index_clear(&e.strings);
    pl_buffer_clear(&e.bytes);
    return ok;
}
