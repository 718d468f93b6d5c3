#include "textures.h"

#include <stdlib.h>
#include <string.h>

enum { SLOTS = 384, TEXTURE_BYTES = 64 * 1024 };

static struct slot {
    unsigned id;
    unsigned long last_used;
    char *pixels;
} slots[SLOTS];

static char *decode_texture(unsigned id)
{
    char *pixels = malloc(TEXTURE_BYTES);
    return pixels ? memset(pixels, (int)(id | 1), TEXTURE_BYTES) : NULL;
}

void textures_use(unsigned id)
{
    static unsigned long uses;
    struct slot *oldest = slots;
    for (struct slot *slot = slots; slot < slots + SLOTS; slot++) {
        if (slot->pixels && slot->id == id) {
            slot->last_used = ++uses;
            return;
        }
        if (slot->last_used < oldest->last_used)
            oldest = slot;
    }
    free(oldest->pixels);
    *oldest = (struct slot){ id, ++uses, decode_texture(id) };
}
