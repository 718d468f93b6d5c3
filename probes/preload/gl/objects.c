#include "probes/preload/gl/objects.h"

#include "probes/preload/blocks.h"

#define MAX_CONTEXTS 1024

/* A block's address is, from the lowest bit: the name, the kind, for an image its face and level,
 * and the share group. A texture's metadata has a bit for each face and each level that it has. */
enum { KIND_SHIFT = 32, FACE_SHIFT = 35, LEVEL_SHIFT = 38, GROUP_SHIFT = 43 };
#define FACE_BIT(face) (1ull << (GL_LEVELS + (face)))
#define NO_GROUP ((1u << (64 - GROUP_SHIFT)) - 1) /* nothing is recorded */

typedef struct {
    uintptr_t display, handle;
    uint32_t group;
} context;

static PER_PROCESS context contexts[MAX_CONTEXTS];
static PER_PROCESS size_t context_count;
static PER_PROCESS uint32_t latest_group;
static THREAD_LOCAL context current; /* group 0 stands for a context that was not seen */

static context *find_context(uintptr_t handle)
{
    for (size_t i = 0; i < context_count; i++)
        if (contexts[i].handle == handle)
            return &contexts[i];
    return NULL;
}

void gl_context_created(uintptr_t display, uintptr_t handle, uintptr_t shared)
{
    gl_context_destroyed(handle);
    const context *other = find_context(shared);
    latest_group = latest_group % (NO_GROUP - 1) + 1;
    uint32_t group = other ? other->group : shared ? 0 : latest_group;
    if (context_count < MAX_CONTEXTS)
        contexts[context_count++] = (context){ display, handle, group };
    else
        blocks_turn_away(WIRE_HEAP_GL);
}

void gl_context_made_current(uintptr_t display, uintptr_t handle)
{
    const context *known = find_context(handle);
    current = known ? *known : (context){ display, handle, handle ? 0 : NO_GROUP };
}

static bool is_in_group(const wire_block *block, const void *group)
{
    return block->address >> GROUP_SHIFT == *(const uint32_t *)group;
}

static void remove_context(context *removed)
{
    context gone = *removed;
    *removed = contexts[--context_count];
    for (size_t i = 0; i < context_count; i++)
        if (contexts[i].group == gone.group)
            return;
    blocks_remove_if(WIRE_HEAP_GL, is_in_group, &gone.group);
    blocks_remove_if(WIRE_HEAP_GL_IMAGES, is_in_group, &gone.group);
    if (current.group == gone.group) /* it can be used until another is made current */
        current.group = NO_GROUP;
}

void gl_context_destroyed(uintptr_t handle)
{
    context *known = find_context(handle);
    if (known)
        remove_context(known);
}

void gl_display_closed(uintptr_t display)
{
    for (size_t i = context_count; i-- > 0;)
        if (contexts[i].display == display)
            remove_context(&contexts[i]);
}

static uint64_t key_of(wire_kind kind, uint32_t name)
{
    return (uint64_t)current.group << GROUP_SHIFT | (uint64_t)kind << KIND_SHIFT | name;
}

static uint64_t image_key(uint64_t texture_key, uint64_t face, uint64_t level)
{
    return texture_key | face << FACE_SHIFT | level << LEVEL_SHIFT;
}

static uint32_t find_or_add(const block_birth *birth)
{
    uint32_t number = blocks_find(birth->heap, birth->address);
    return number || current.group == NO_GROUP ? number : blocks_add(birth);
}

static uint32_t block_of(const gl_object *object)
{
    return find_or_add(&(block_birth){ WIRE_HEAP_GL, object->stack,
                                       key_of(object->kind, object->name), .kind = object->kind });
}

void gl_object_set_size(const gl_object *object, uint64_t bytes)
{
    uint32_t number = block_of(object);
    if (number)
        blocks_resize(number, bytes);
}

/* It is the metadata of an image past the last face. */
static uint64_t target_key(wire_kind kind, uint32_t name)
{
    return image_key(key_of(kind, name), GL_FACES, 0);
}

void gl_texture_set_target(uint32_t name, uint32_t target)
{
    uint32_t number = find_or_add(&(block_birth){ WIRE_HEAP_GL_IMAGES, WIRE_UNKNOWN_STACK,
                                                  .address = target_key(WIRE_TEXTURE, name) });
    if (number)
        blocks_at(number)->metadata = target;
}

uint32_t gl_texture_target(uint32_t name)
{
    return blocks_at(blocks_find(WIRE_HEAP_GL_IMAGES, target_key(WIRE_TEXTURE, name)))->metadata;
}

void gl_object_deleted(wire_kind kind, uint32_t name)
{
    blocks_remove_at(WIRE_HEAP_GL_IMAGES, target_key(kind, name));
    uint32_t number = blocks_find(WIRE_HEAP_GL, key_of(kind, name));
    if (!number)
        return;
    uint64_t has = blocks_at(number)->metadata;
    for (uint32_t face = 0; face < GL_FACES; face++)
        for (uint32_t level = 0; has & FACE_BIT(face) && level < GL_LEVELS; level++)
            if (has >> level & 1)
                blocks_remove_at(WIRE_HEAP_GL_IMAGES, image_key(key_of(kind, name), face, level));
    blocks_remove(number);
}

static uint64_t pack(const gl_image *image)
{
    return (uint64_t)(uint16_t)image->format << 48 | (uint64_t)(uint16_t)image->depth << 32 |
           (uint64_t)(uint16_t)image->height << 16 | (uint16_t)image->width;
}

static gl_image unpack(uint64_t packed)
{
    return (gl_image){ packed >> 48, (uint16_t)packed, (uint16_t)(packed >> 16),
                       (uint16_t)(packed >> 32) };
}

void gl_texture_set_image(const gl_object *texture, uint32_t face, uint32_t level,
                          const gl_image *image, uint64_t bytes)
{
    uint32_t whole = level < GL_LEVELS ? block_of(texture) : 0;
    if (!whole)
        return;
    uint32_t part =
        find_or_add(&(block_birth){ WIRE_HEAP_GL_IMAGES, WIRE_UNKNOWN_STACK,
                                    .address = image_key(blocks_at(whole)->address, face, level) });
    if (!part) {
        blocks_turn_away(WIRE_HEAP_GL);
        return;
    }
    blocks_at(whole)->metadata |= FACE_BIT(face) | 1u << level;
    blocks_resize(whole, blocks_at(whole)->size - blocks_at(part)->size + bytes);
    blocks_at(part)->metadata = pack(image);
    blocks_resize(part, bytes);
}

static bool halve(uint32_t *side)
{
    bool was_larger = *side > 1;
    *side >>= was_larger;
    return was_larger;
}

static bool shrink(gl_image *image, gl_layers layers)
{
    bool shrunk = halve(&image->width);
    shrunk |= layers != GL_LAYERS_IN_HEIGHT && halve(&image->height);
    shrunk |= layers != GL_LAYERS_IN_DEPTH && halve(&image->depth);
    return shrunk;
}

void gl_texture_add_levels(const gl_object *texture, uint32_t levels, gl_layers layers)
{
    for (uint32_t face = 0; face < GL_FACES; face++) {
        uint32_t first = blocks_find(WIRE_HEAP_GL_IMAGES,
                                     image_key(key_of(WIRE_TEXTURE, texture->name), face, 0));
        gl_image image = unpack(blocks_at(first)->metadata);
        for (uint32_t level = 1; first && level < levels && shrink(&image, layers); level++)
            gl_texture_set_image(texture, face, level, &image, gl_image_bytes(&image));
    }
}
