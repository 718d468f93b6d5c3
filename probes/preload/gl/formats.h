/* The nominal sizes of OpenGL images. A driver may pad or compress them. */
#pragma once

#include <stdint.h>

typedef struct {
    uint32_t format; /* the internal one */
    uint32_t width, height, depth;
} gl_image;

uint64_t gl_image_bytes(const gl_image *image);
