#include "scenarios/window/png.h"

#include <zlib.h>

#include "store/base/buffer.h"

enum { BYTES_PER_PIXEL = 3, FILTER_BY_LEFT = 1 };

static void add_number(pl_buffer *out, uint32_t number)
{
    pl_buffer_add(out, (uint8_t[]){ number >> 24, number >> 16, number >> 8, number }, 4);
}

static void add_chunk(pl_buffer *out, const char *type, const void *bytes, size_t size)
{
    add_number(out, size);
    size_t start = out->size;
    pl_buffer_add_text(out, type);
    pl_buffer_add(out, bytes, size);
    add_number(out, crc32(0, (uint8_t *)out->bytes + start, out->size - start));
}

static void add_pixels(pl_buffer *out, const picture *p)
{
    size_t row_size = (size_t)p->width * BYTES_PER_PIXEL, size = (row_size + 1) * p->height;
    uint8_t *filtered = pl_alloc(size, 1), *to = filtered;
    for (const uint8_t *row = p->rgb; to < filtered + size; row += row_size) {
        *to++ = FILTER_BY_LEFT;
        for (size_t i = 0; i < row_size; i++)
            *to++ = row[i] - (i < BYTES_PER_PIXEL ? 0 : row[i - BYTES_PER_PIXEL]);
    }
    uLongf packed_size = compressBound(size);
    PL_AUTO uint8_t *packed = pl_alloc(packed_size, 1);
    compress(packed, &packed_size, filtered, size);
    add_chunk(out, "IDAT", packed, packed_size);
    free(filtered);
}

static void add_base64(pl_buffer *out, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        size_t count = PL_MIN(size - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < count ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            pl_buffer_add(out, i <= count ? &digits[group >> (18 - 6 * i) & 63] : "=", 1);
    }
}

char *png_data_url(const picture *p)
{
    pl_buffer header = { 0 }, file = { 0 }, url = { 0 };
    add_number(&header, p->width);
    add_number(&header, p->height);
    pl_buffer_add(&header, (uint8_t[]){ 8, 2, 0, 0, 0 }, 5); /* 8-bit RGB, not interlaced */
    pl_buffer_add_text(&file, "\x89PNG\r\n\x1a\n");
    add_chunk(&file, "IHDR", header.bytes, header.size);
    add_pixels(&file, p);
    add_chunk(&file, "IEND", "", 0);
    pl_buffer_add_text(&url, "data:image/png;base64,");
    add_base64(&url, (uint8_t *)file.bytes, file.size);
    pl_buffer_clear(&header);
    pl_buffer_clear(&file);
    return pl_buffer_take(&url);
}
