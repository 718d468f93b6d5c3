#include "probes/import/dumps/pprof.h"

#include <string.h>

#define MAX_FILE_BYTES ((size_t)256 << 20)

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

/* The messages of one kind, by their ids. */
typedef struct {
    pl_index ids;
    PL_LIST(bytes) list;
} message_table;

typedef struct {
    pl_strings strings;
    message_table locations, functions;
    frame_table *frames;
    bool broken, is_difference;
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

static bytes message_with_id(pprof_file *p, const message_table *table, uint64_t id)
{
    uint32_t place = pl_index_find(&table->ids, &id, sizeof id);
    p->broken |= place >= table->list.count;
    return p->broken ? (bytes){ 0 } : table->list.items[place];
}

/* A location has a line for each function that was inlined there, innermost first. */
static void add_frames(pprof_file *p, uint64_t id, heap_dump *dump, dump_record *record)
{
    bytes location = message_with_id(p, &p->locations, id), rest = location;
    size_t depth = record->depth;
    for (field f; record->depth < IMPORT_MAX_FRAMES && next_field(p, &rest, &f);)
        if (f.number == LOCATION_LINE) {
            bytes function =
                message_with_id(p, &p->functions, value_of(p, f.contents, LINE_FUNCTION));
            heap_dump_add_named(dump, record, p->frames, string_of(p, function, FUNCTION_NAME),
                                string_of(p, function, FUNCTION_FILE),
                                (uint32_t)value_of(p, f.contents, LINE_NUMBER));
        }
    if (record->depth == depth)
        heap_dump_add_frame(dump, record,
                            (dump_frame){ value_of(p, location, LOCATION_ADDRESS), PL_NONE });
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
    if (!values[LIVE_BYTES])
        return;
    dump_record record = { dump->frames.count, 0, values[LIVE_BYTES], values[LIVE_BLOCKS] };
    for (field f; next_field(p, &sample, &f);)
        while (f.number == SAMPLE_LOCATIONS && record.depth < IMPORT_MAX_FRAMES &&
               next_varint(&f.contents, &value))
            add_frames(p, value, dump, &record);
    dump->bytes += record.bytes;
    PL_PUSH(dump->records, record);
}

static void read_tables(pprof_file *p, bytes all)
{
    for (field f; next_field(p, &all, &f);) {
        message_table *table = f.number == LOCATION ? &p->locations : &p->functions;
        uint64_t id =
            f.number == LOCATION || f.number == FUNCTION ? value_of(p, f.contents, ID) : 0;
        if (id && pl_index_add(&table->ids, &id, sizeof id) == table->list.count)
            PL_PUSH(table->list, f.contents);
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

bool pprof_read(pl_input *in, frame_table *frames, heap_dump *dump, pl_error *err)
{
    pl_buffer contents = { 0 };
    pprof_file p = { .frames = frames };
    size_t columns[COLUMNS] = { SIZE_MAX, SIZE_MAX, SIZE_MAX };
    bool ok = pl_input_limit(in, MAX_FILE_BYTES, err) && pl_input_read_all(in, &contents, err);
    bytes all = { (uint8_t *)contents.bytes,
                  ok ? (uint8_t *)contents.bytes + contents.size : NULL };
    if (ok) {
        dump->tool = "pprof";
        frames_unmap(frames);
        read_tables(&p, all);
        read_description(&p, all, columns, dump);
    }
    for (field f; ok && heap_dump_within_limits(dump) && next_field(&p, &all, &f);)
        if (f.number == SAMPLE)
            read_sample(&p, f.contents, columns, dump);
    pl_strings_clear(&p.strings);
    for (int i = 0; i < 2; i++) {
        message_table *table = i ? &p.locations : &p.functions;
        pl_index_clear(&table->ids);
        free(table->list.items);
    }
    pl_buffer_clear(&contents);
    if (!ok)
        return false;
    const char *name = pl_input_name(in);
    if (!heap_dump_within_limits(dump))
        return pl_fail(err, "%s: " HEAP_DUMP_TOO_LARGE, name);
    if (p.is_difference || (!p.broken && columns[LIVE_BYTES] == SIZE_MAX))
        return pl_fail(err,
                       "%s: this profile is not of the memory in use at one moment; take those "
                       "of /debug/pprof/heap, without ?seconds",
                       name);
    return !p.broken || pl_fail(err, "%s: this binary file is no whole pprof profile", name);
}
