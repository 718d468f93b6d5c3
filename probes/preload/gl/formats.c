#include "probes/preload/gl/formats.h"

#include <stddef.h>

/* Ranges of the numbers that the Khronos registry gives to formats, with the bytes of a texel or of
 * a compressed block of 4 by 4. Any other format has texels of four bytes. */
static const struct {
    uint16_t first, last;
    uint8_t bytes, is_compressed;
} formats[] = {
    { 1, 1, 1, 0 }, /* a number of components */
    { 2, 2, 2, 0 },
    { 3, 3, 3, 0 },
    { 0x1901, 0x1901, 1, 0 },  /* STENCIL_INDEX */
    { 0x1903, 0x1906, 1, 0 },  /* RED to ALPHA */
    { 0x1907, 0x1907, 3, 0 },  /* RGB */
    { 0x1909, 0x1909, 1, 0 },  /* LUMINANCE */
    { 0x190a, 0x190a, 2, 0 },  /* LUMINANCE_ALPHA */
    { 0x803b, 0x803c, 1, 0 },  /* ALPHA4, ALPHA8 */
    { 0x803d, 0x803e, 2, 0 },  /* ALPHA12, ALPHA16 */
    { 0x803f, 0x8040, 1, 0 },  /* LUMINANCE4, LUMINANCE8 */
    { 0x8041, 0x8046, 2, 0 },  /* LUMINANCE12 to LUMINANCE12_ALPHA4 */
    { 0x8049, 0x804b, 1, 0 },  /* INTENSITY to INTENSITY8 */
    { 0x804c, 0x8050, 2, 0 },  /* INTENSITY12 to RGB5 */
    { 0x8051, 0x8051, 3, 0 },  /* RGB8 */
    { 0x8053, 0x8054, 6, 0 },  /* RGB12, RGB16 */
    { 0x8055, 0x8057, 2, 0 },  /* RGBA2 to RGB5_A1 */
    { 0x805a, 0x805b, 8, 0 },  /* RGBA12, RGBA16 */
    { 0x81a5, 0x81a5, 2, 0 },  /* DEPTH_COMPONENT16 */
    { 0x8227, 0x8227, 2, 0 },  /* RG */
    { 0x8229, 0x8229, 1, 0 },  /* R8 */
    { 0x822a, 0x822b, 2, 0 },  /* R16, RG8 */
    { 0x822d, 0x822d, 2, 0 },  /* R16F */
    { 0x8230, 0x8230, 8, 0 },  /* RG32F */
    { 0x8231, 0x8232, 1, 0 },  /* R8I, R8UI */
    { 0x8233, 0x8234, 2, 0 },  /* R16I, R16UI */
    { 0x8237, 0x8238, 2, 0 },  /* RG8I, RG8UI */
    { 0x823b, 0x823c, 8, 0 },  /* RG32I, RG32UI */
    { 0x83f0, 0x83f1, 8, 1 },  /* DXT1 */
    { 0x83f2, 0x83f3, 16, 1 }, /* DXT3, DXT5 */
    { 0x8814, 0x8814, 16, 0 }, /* RGBA32F */
    { 0x8815, 0x8815, 12, 0 }, /* RGB32F */
    { 0x881a, 0x881a, 8, 0 },  /* RGBA16F */
    { 0x881b, 0x881b, 6, 0 },  /* RGB16F */
    { 0x8c40, 0x8c41, 3, 0 },  /* SRGB, SRGB8 */
    { 0x8c4c, 0x8c4d, 8, 1 },  /* sRGB DXT1 */
    { 0x8c4e, 0x8c4f, 16, 1 }, /* sRGB DXT3, DXT5 */
    { 0x8cad, 0x8cad, 8, 0 },  /* DEPTH32F_STENCIL8 */
    { 0x8d48, 0x8d48, 1, 0 },  /* STENCIL_INDEX8 */
    { 0x8d62, 0x8d62, 2, 0 },  /* RGB565 */
    { 0x8d64, 0x8d64, 8, 1 },  /* ETC1 */
    { 0x8d70, 0x8d70, 16, 0 }, /* RGBA32UI */
    { 0x8d71, 0x8d71, 12, 0 }, /* RGB32UI */
    { 0x8d76, 0x8d76, 8, 0 },  /* RGBA16UI */
    { 0x8d77, 0x8d77, 6, 0 },  /* RGB16UI */
    { 0x8d7d, 0x8d7d, 3, 0 },  /* RGB8UI */
    { 0x8d82, 0x8d82, 16, 0 }, /* RGBA32I */
    { 0x8d83, 0x8d83, 12, 0 }, /* RGB32I */
    { 0x8d88, 0x8d88, 8, 0 },  /* RGBA16I */
    { 0x8d89, 0x8d89, 6, 0 },  /* RGB16I */
    { 0x8d8f, 0x8d8f, 3, 0 },  /* RGB8I */
    { 0x8dbb, 0x8dbc, 8, 1 },  /* RGTC1 */
    { 0x8dbd, 0x8dbe, 16, 1 }, /* RGTC2 */
    { 0x8e8c, 0x8e8f, 16, 1 }, /* BPTC */
    { 0x8f94, 0x8f94, 1, 0 },  /* R8_SNORM */
    { 0x8f95, 0x8f95, 2, 0 },  /* RG8_SNORM */
    { 0x8f96, 0x8f96, 3, 0 },  /* RGB8_SNORM */
    { 0x8f98, 0x8f98, 2, 0 },  /* R16_SNORM */
    { 0x8f9a, 0x8f9a, 6, 0 },  /* RGB16_SNORM */
    { 0x8f9b, 0x8f9b, 8, 0 },  /* RGBA16_SNORM */
    { 0x9270, 0x9271, 8, 1 },  /* R11 EAC */
    { 0x9272, 0x9273, 16, 1 }, /* RG11 EAC */
    { 0x9274, 0x9277, 8, 1 },  /* ETC2 */
    { 0x9278, 0x9279, 16, 1 }, /* ETC2 with EAC */
};

enum { ASTC = 0x93b0, ASTC_SRGB = 0x93d0, ASTC_SHAPES = 14, ASTC_BLOCK_BYTES = 16 };
static const uint8_t astc_widths[ASTC_SHAPES] = { 4, 5, 5, 6, 6, 8, 8, 8, 10, 10, 10, 10, 12, 12 };
static const uint8_t astc_heights[ASTC_SHAPES] = { 4, 4, 5, 5, 6, 5, 6, 8, 5, 6, 8, 10, 10, 12 };

static uint64_t blocks_of(const gl_image *image, uint64_t width, uint64_t height)
{
    return (image->width + width - 1) / width * ((image->height + height - 1) / height) *
           image->depth;
}

uint64_t gl_image_bytes(const gl_image *image)
{
    uint32_t shape = image->format - (image->format >= ASTC_SRGB ? ASTC_SRGB : ASTC);
    if (shape < ASTC_SHAPES)
        return ASTC_BLOCK_BYTES * blocks_of(image, astc_widths[shape], astc_heights[shape]);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (image->format >= formats[i].first && image->format <= formats[i].last) {
            uint64_t side = formats[i].is_compressed ? 4 : 1;
            return formats[i].bytes * blocks_of(image, side, side);
        }
    return 4 * blocks_of(image, 1, 1);
}
