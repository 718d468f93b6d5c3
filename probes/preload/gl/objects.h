/* OpenGL's objects as blocks of WIRE_HEAP_GL. Their names are those of the calling thread's current
 * context, and of all that share with it. Needs the lock. */
#pragma once

#include "probes/preload/gl/formats.h"
#include "probes/wire/wire.h"

/* `shared` may be 0. */
void gl_context_created(uintptr_t display, uintptr_t handle, uintptr_t shared);
void gl_context_made_current(uintptr_t display, uintptr_t handle);
void gl_context_destroyed(uintptr_t handle);
void gl_display_closed(uintptr_t display);

typedef struct {
    wire_kind kind;
    uint32_t name;
    uint32_t stack; /* kept only if the object has had no storage before */
} gl_object;

void gl_object_set_size(const gl_object *object, uint64_t bytes);
void gl_object_deleted(wire_kind kind, uint32_t name);

#define GL_FACES 6
#define GL_LEVELS 20

void gl_texture_set_target(uint32_t name, uint32_t target);
uint32_t gl_texture_target(uint32_t name); /* or 0 */

void gl_texture_set_image(const gl_object *texture, uint32_t face, uint32_t level,
                          const gl_image *image, uint64_t bytes);

typedef enum { GL_NO_LAYERS, GL_LAYERS_IN_HEIGHT, GL_LAYERS_IN_DEPTH } gl_layers;
/* Gives each face that has a first level its further ones, up to `levels` in all. */
void gl_texture_add_levels(const gl_object *texture, uint32_t levels, gl_layers layers);
