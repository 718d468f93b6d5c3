/* A heap profile in pprof's format, a protocol buffer, as Go and others write it. */
#include "probes/import/dumps/heap_dump.h"

/* The field numbers of profile.proto. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING };
enum { TIME_NANOS = 9, DURATION_NANOS, PERIOD = 12 };
enum { ID = 1, TYPE_NAME = 1, SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, LINE_FUNCTION = 1, LINE_NUMBER };
enum { MAPPING_START = 2, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE };
enum { LOCATION_ADDRESS = 3, LOCATION_LINE, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

typedef struct {
    const uint8_t *at, *end;
} bytes;

typedef struct {
    uint64_t number, value;
    bytes contents; /* of a message, a string or a packed list; or the bytes of the value */
} field;

typedef struct {
    pl_strings strings;
    PL_LIST(bytes) messages; /* the locations and the functions */
    pl_index ids;            /* of the messages: their field numbers and ids */
    frame_table *frames;
    bool broken, is_difference, too_large;
} pprof_file;

static bool next_varint(bytes *b, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 64 && b->at < b->end; shift += 7) {
        *value |= (uint64_t)(*b->at & 0x7f) << shift;
        if (!(*b->at++ & 0x80))
            return true;
    }
    return false;
}

static bool next_field(pprof_file *p, bytes *b, field *f)
{
    if (b->at == b->end)
        return false;
    uint64_t tag, size = 0;
    bool ok = next_varint(b, &tag) && tag >> 3;
    *f = (field){ tag >> 3, .contents.at = b->at };
    if ((tag & 7) == 0) {
        ok = ok && next_varint(b, &f->value);
    } else if ((tag & 7) == 2) {
        ok = ok && next_varint(b, &size);
        f->contents.at = b->at;
    } else {
        size = (tag & 7) == 1 ? 8 : (tag & 7) == 5 ? 4 : UINT64_MAX;
    }
    p->broken |= !ok || size > (uint64_t)(b->end - b->at);
    f->contents.end = b->at += p->broken ? 0 : size;
    return !p->broken;
}

static uint64_t value_of(pprof_file *p, bytes message, uint64_t number)
{
    for (field f; next_field(p, &message, &f);)
        if (f.number == number)
            return f.value;
    return 0;
}

static const char *string_of(pprof_file *p, bytes message, uint64_t number)
{
    uint64_t place = value_of(p, message, number);
    p->broken |= place >= p->strings.count;
    return p->broken ? "" : p->strings.items[place];
}

static bytes message_with_id(pprof_file *p, uint64_t number, uint64_t id)
{
    uint32_t place = pl_index_find(&p->ids, (uint64_t[]){ number, id }, 2 * sizeof id);
    p->broken |= place >= p->messages.count;
    return p->broken ? (bytes){ 0 } : p->messages.items[place];
}

/* A location has a line for each function that was inlined there, innermost first. */
static void add_frames(pprof_file *p, uint64_t id)
{
    bytes location = message_with_id(p, LOCATION, id), rest = location;
    size_t depth = p->frames->path.count;
    for (field f; p->frames->path.count < IMPORT_MAX_FRAMES && next_field(p, &rest, &f);)
        if (f.number == LOCATION_LINE) {
            bytes function = message_with_id(p, FUNCTION, value_of(p, f.contents, LINE_FUNCTION));
            PL_PUSH(p->frames->path, frames_named(p->frames, span_of(NULL), 0,
                                                  span_of(string_of(p, function, FUNCTION_NAME)),
                                                  span_of(string_of(p, function, FUNCTION_FILE)),
                                                  (uint32_t)value_of(p, f.contents, LINE_NUMBER)));
        }
    if (p->frames->path.count == depth)
        PL_PUSH(p->frames->path,
                frames_at_address(p->frames, value_of(p, location, LOCATION_ADDRESS)));
}

/* `columns` are the places, among a sample's values, of these. */
enum { LIVE_BYTES, LIVE_BLOCKS, ALL_BYTES, COLUMNS };

static void read_sample(pprof_file *p, bytes sample, const size_t *columns, heap_dump *dump)
{
    double values[COLUMNS] = { 0 };
    size_t column = 0;
    uint64_t value;
    bytes rest = sample;
    for (field f; next_field(p, &rest, &f);)
        for (; f.number == SAMPLE_VALUES && next_varint(&f.contents, &value); column++)
            for (int i = 0; i < COLUMNS; i++)
                values[i] = columns[i] == column ? (double)(int64_t)value : values[i];
    p->broken |= values[LIVE_BYTES] < 0 || values[LIVE_BLOCKS] < 0;
    dump->allocated_bytes += values[ALL_BYTES];
    if (values[LIVE_BYTES] <= 0 || p->broken)
        return;
    for (field f; next_field(p, &sample, &f);)
        while (f.number == SAMPLE_LOCATIONS && p->frames->path.count < IMPORT_MAX_FRAMES &&
               next_varint(&f.contents, &value))
            add_frames(p, value);
    dump->bytes += values[LIVE_BYTES];
    p->too_large = !frames_count(p->frames, values[LIVE_BYTES], values[LIVE_BLOCKS]);
}

static void read_tables(pprof_file *p, bytes all)
{
    for (field f; next_field(p, &all, &f);) {
        bool has_id = f.number == LOCATION || f.number == FUNCTION;
        uint64_t key[] = { f.number, has_id ? value_of(p, f.contents, ID) : 0 };
        if (key[1] && pl_index_add(&p->ids, key, sizeof key) == p->messages.count)
            PL_PUSH(p->messages, f.contents);
        if (f.number == STRING)
            PL_PUSH(p->strings, pl_copy(f.contents.at, f.contents.end - f.contents.at));
    }
}

static void read_description(pprof_file *p, bytes all, size_t *columns, heap_dump *dump)
{
    static const char *const names[] = { "inuse_space", "inuse_objects", "alloc_space", "space",
                                         "objects" }; /* outside Go */
    size_t column = 0;
    for (field f; next_field(p, &all, &f); column += f.number == SAMPLE_TYPE) {
        for (size_t i = 0; i < PL_COUNT(names) && f.number == SAMPLE_TYPE; i++)
            if (!strcmp(string_of(p, f.contents, TYPE_NAME), names[i]))
                columns[i % COLUMNS] = column;
        p->is_difference |= f.number == DURATION_NANOS && f.value;
        if (f.number == MAPPING)
            frames_map(p->frames, string_of(p, f.contents, MAPPING_FILE),
                       (frame_mapping){ value_of(p, f.contents, MAPPING_START),
                                        value_of(p, f.contents, MAPPING_LIMIT),
                                        .offset = value_of(p, f.contents, MAPPING_OFFSET) });
        if (f.number == TIME_NANOS && f.value)
            dump->unix_s = (double)f.value / 1e9;
        if (f.number == PERIOD)
            dump->period_bytes = (double)f.value;
    }
}

bool pprof_parse(const pl_input *in, pl_buffer *contents, frame_table *frames, heap_dump *dump,
                 pl_error *err)
{
    pprof_file p = { .frames = frames };
    size_t columns[COLUMNS] = { SIZE_MAX, SIZE_MAX, SIZE_MAX };
    bytes all = { (uint8_t *)contents->bytes, (uint8_t *)contents->bytes + contents->size };
    dump->tool = "pprof";
    read_tables(&p, all);
    read_description(&p, all, columns, dump);
    for (field f; !p.too_large && next_field(&p, &all, &f);)
        if (f.number == SAMPLE)
            read_sample(&p, f.contents, columns, dump);
    pl_strings_clear(&p.strings);
    pl_index_clear(&p.ids);
    free(p.messages.items);
    const char *name = pl_input_name(in);
    if (p.too_large)
        return pl_fail(err, "%s: " IMPORT_TOO_LARGE, name);
    if (p.is_difference || (!p.broken && columns[LIVE_BYTES] == SIZE_MAX))
        return pl_fail(err,
                       "%s: this profile is not of the memory in use at one moment; take those "
                       "of /debug/pprof/heap, without ?seconds",
                       name);
    return !p.broken || pl_fail(err, "%s: this binary file is no whole pprof profile", name);
}
