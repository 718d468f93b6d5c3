/* OpenGL and OpenGL ES, with GLX, EGL and OSMesa. An object is recorded when it is given storage.
 *
 * The arguments are: t a target, n a name, l a level, m a number of levels, f an internal format,
 * w, h and d the sides, s samples, z bytes, k a count of names and p those names; y a display,
 * c a context, o the one that it shares with; p a function's name. */
#include "probes/preload/gl/objects.h"
#include "probes/preload/hooks/libraries.h"
#include "probes/preload/lock.h"

enum {
    TEXTURE_CUBE_MAP = 0x8513,
    FIRST_CUBE_FACE = 0x8515,
    TEXTURE_1D_ARRAY = 0x8c18,
    TEXTURE_2D_ARRAY = 0x8c1a,
    TEXTURE_CUBE_MAP_ARRAY = 0x9009,
};

/* Each target, and what to ask for the object that is bound to it. Proxies have none. */
static const uint16_t bindings[][2] = {
    { 0x0de0, 0x8068 }, /* TEXTURE_1D */
    { 0x0de1, 0x8069 }, /* TEXTURE_2D */
    { 0x806f, 0x806a }, /* TEXTURE_3D */
    { 0x84f5, 0x84f6 }, /* TEXTURE_RECTANGLE */
    { TEXTURE_CUBE_MAP, 0x8514 }, { TEXTURE_1D_ARRAY, 0x8c1c },
    { TEXTURE_2D_ARRAY, 0x8c1d }, { TEXTURE_CUBE_MAP_ARRAY, 0x900a },
    { 0x9100, 0x9104 }, /* TEXTURE_2D_MULTISAMPLE */
    { 0x9102, 0x9105 }, /* TEXTURE_2D_MULTISAMPLE_ARRAY */
    { 0x8d41, 0x8ca7 }, /* RENDERBUFFER */
    { 0x8892, 0x8894 }, /* ARRAY_BUFFER */
    { 0x8893, 0x8895 }, /* ELEMENT_ARRAY_BUFFER */
    { 0x88eb, 0x88ed }, /* PIXEL_PACK_BUFFER */
    { 0x88ec, 0x88ef }, /* PIXEL_UNPACK_BUFFER */
    { 0x8a11, 0x8a28 }, /* UNIFORM_BUFFER */
    { 0x8c2a, 0x8c2a }, /* TEXTURE_BUFFER */
    { 0x8c8e, 0x8c8f }, /* TRANSFORM_FEEDBACK_BUFFER */
    { 0x8f36, 0x8f36 }, /* COPY_READ_BUFFER */
    { 0x8f37, 0x8f37 }, /* COPY_WRITE_BUFFER */
    { 0x8f3f, 0x8f43 }, /* DRAW_INDIRECT_BUFFER */
    { 0x80ee, 0x80ef }, /* PARAMETER_BUFFER */
    { 0x90d2, 0x90d3 }, /* SHADER_STORAGE_BUFFER */
    { 0x90ee, 0x90ef }, /* DISPATCH_INDIRECT_BUFFER */
    { 0x9192, 0x9193 }, /* QUERY_BUFFER */
    { 0x92c0, 0x92c1 }, /* ATOMIC_COUNTER_BUFFER */
};

static uint32_t number(const hooked_call *call, char letter)
{
    return (uint32_t)call_argument(call, letter);
}

static uint32_t face_of(uint32_t target)
{
    return target - FIRST_CUBE_FACE < GL_FACES ? target - FIRST_CUBE_FACE : 0;
}

/* Asking the driver is exact, and spares hooks on the far more frequent calls that bind. */
static uint32_t name_of(const hooked_call *call)
{
    if (call_has(call, 'n'))
        return number(call, 'n');
    void (*get_integer)(uint32_t, int32_t *) = (__typeof__(get_integer))call->through->companion;
    uint32_t target = number(call, 't');
    if (target - FIRST_CUBE_FACE < GL_FACES)
        target = TEXTURE_CUBE_MAP;
    int32_t name = 0;
    for (size_t i = 0; get_integer && i < sizeof bindings / sizeof *bindings; i++)
        if (bindings[i][0] == target)
            get_integer(bindings[i][1], &name);
    return name;
}

static gl_image image_of(const hooked_call *call)
{
    return (gl_image){ number(call, 'f'), number(call, 'w'),
                       call_has(call, 'h') ? number(call, 'h') : 1,
                       call_has(call, 'd') ? number(call, 'd') : 1 };
}

static uint64_t bytes_of(const hooked_call *call)
{
    if (call_has(call, 'z'))
        return call_has(call, 'f') ? number(call, 'z') : call_argument(call, 'z');
    gl_image image = image_of(call);
    return gl_image_bytes(&image) * (number(call, 's') ? number(call, 's') : 1);
}

/* Makes the real call, and then lets `record` note what it did to its object. */
static uintptr_t give_storage(const hooked_call *call, wire_kind kind,
                              void (*record)(const hooked_call *, const gl_object *))
{
    uintptr_t result = call_real(call);
    bool is_valid = (int32_t)(number(call, 'w') | number(call, 'h') | number(call, 'd')) >= 0 &&
                    (int64_t)bytes_of(call) >= 0;
    gl_object object = { kind, is_valid && probe_is_enabled() ? name_of(call) : 0, 0 };
    probe_thread *thread = object.name ? probe_enter() : NULL;
    if (!thread)
        return result;
    object.stack = unwind_if_wanted(thread, call->site);
    if (lock_take()) {
        record(call, &object);
        lock_release();
    }
    probe_leave(thread);
    return result;
}

/* Asking the driver for a named texture's target is an error in some profiles. */
static uint32_t target_of(const hooked_call *call, const gl_object *texture)
{
    return call_has(call, 't') ? number(call, 't') : gl_texture_target(texture->name);
}

static void record_size(const hooked_call *call, const gl_object *object)
{
    gl_object_set_size(object, bytes_of(call));
}

static void record_levels(const hooked_call *call, const gl_object *texture)
{
    uint32_t target = target_of(call, texture);
    gl_layers layers = target == TEXTURE_1D_ARRAY ? GL_LAYERS_IN_HEIGHT
                       : target == TEXTURE_2D_ARRAY || target == TEXTURE_CUBE_MAP_ARRAY
                           ? GL_LAYERS_IN_DEPTH
                           : GL_NO_LAYERS;
    gl_texture_add_levels(texture, call_has(call, 'm') ? number(call, 'm') : GL_LEVELS, layers);
}

static void record_images(const hooked_call *call, const gl_object *texture)
{
    uint32_t target = target_of(call, texture);
    gl_image image = image_of(call);
    for (uint32_t face = 0; face < GL_FACES; face++)
        if (face == face_of(target) || target == TEXTURE_CUBE_MAP)
            gl_texture_set_image(texture, face, number(call, 'l'), &image, bytes_of(call));
    if (call_has(call, 'm'))
        record_levels(call, texture);
}

static uintptr_t texture(const hooked_call *call)
{
    return give_storage(call, WIRE_TEXTURE, record_images);
}

static uintptr_t mipmaps(const hooked_call *call)
{
    return give_storage(call, WIRE_TEXTURE, record_levels);
}

static uintptr_t buffer(const hooked_call *call)
{
    return give_storage(call, WIRE_BUFFER, record_size);
}

static uintptr_t renderbuffer(const hooked_call *call)
{
    return give_storage(call, WIRE_RENDERBUFFER, record_size);
}

/* The process may not have begun to record yet. */
static bool lock_if_recording(void)
{
    probe_thread *thread = probe_enter();
    if (thread)
        probe_leave(thread);
    return thread && lock_take();
}

static uintptr_t create_textures(const hooked_call *call)
{
    uintptr_t result = call_real(call);
    const uint32_t *names = (const uint32_t *)call_argument(call, 'p');
    if (names && lock_if_recording()) {
        for (int32_t i = 0; i < (int32_t)number(call, 'k'); i++)
            gl_texture_set_target(names[i], number(call, 't'));
        lock_release();
    }
    return result;
}

static uintptr_t delete_objects(const hooked_call *call, wire_kind kind)
{
    const uint32_t *names = (const uint32_t *)call_argument(call, 'p');
    if (names && lock_if_recording()) {
        for (int32_t i = 0; i < (int32_t)number(call, 'k'); i++)
            gl_object_deleted(kind, names[i]);
        lock_release();
    }
    return call_real(call);
}

static uintptr_t delete_textures(const hooked_call *call)
{
    return delete_objects(call, WIRE_TEXTURE);
}

static uintptr_t delete_buffers(const hooked_call *call)
{
    return delete_objects(call, WIRE_BUFFER);
}

static uintptr_t delete_renderbuffers(const hooked_call *call)
{
    return delete_objects(call, WIRE_RENDERBUFFER);
}

static uintptr_t create_context(const hooked_call *call)
{
    uintptr_t context = call_real(call);
    if (context && lock_if_recording()) {
        gl_context_created(call_argument(call, 'y'), context, call_argument(call, 'o'));
        lock_release();
    }
    return context;
}

static uintptr_t make_current(const hooked_call *call)
{
    uintptr_t done = call_real(call);
    if ((uint8_t)done && lock_if_recording()) {
        gl_context_made_current(call_argument(call, 'y'), call_argument(call, 'c'));
        lock_release();
    }
    return done;
}

/* One context, or all of a display's. */
static uintptr_t destroy(const hooked_call *call)
{
    if (lock_if_recording()) {
        if (call_has(call, 'c'))
            gl_context_destroyed(call_argument(call, 'c'));
        else
            gl_display_closed(call_argument(call, 'y'));
        lock_release();
    }
    return call_real(call);
}

static uintptr_t look_up(const hooked_call *call)
{
    void *(*find)(const char *) = (__typeof__(find))call->through->real;
    const char *name = (const char *)call_argument(call, 'p');
    void *found = find(name);
    const hook *row = libraries_find_hook(gl_hooks, name);
    if (row)
        found = thunk_for(row, found, find("glGetIntegerv"));
    return (uintptr_t)found;
}

// clang-format off
#define ALSO(suffix, name, handler, arguments) \
    { name, handler, arguments }, { name suffix, handler, arguments }

const hook gl_hooks[] = {
    { "glTexImage2D", texture, "tlfwh----" }, { "eglGetProcAddress", look_up, "p" },
    ALSO("ARB", "glXGetProcAddress", look_up, "p"), { "OSMesaGetProcAddress", look_up, "p" },

    { "glXCreateContext", create_context, "y-o" }, { "glXCreateNewContext", create_context, "y--o" },
    { "glXCreateContextAttribsARB", create_context, "y-o" },
    { "glXCreateContextWithConfigSGIX", create_context, "y--o" },
    { "glXMakeCurrent", make_current, "y-c" }, { "glXMakeContextCurrent", make_current, "y--c" },
    { "glXMakeCurrentReadSGI", make_current, "y--c" }, { "glXDestroyContext", destroy, "yc" },
    { "eglCreateContext", create_context, "y-o" }, { "eglMakeCurrent", make_current, "y--c" },
    { "eglDestroyContext", destroy, "yc" }, { "eglTerminate", destroy, "y" },
    { "OSMesaCreateContext", create_context, "-o" }, { "OSMesaCreateContextAttribs", create_context, "-o" },
    { "OSMesaCreateContextExt", create_context, "----o" }, { "OSMesaMakeCurrent", make_current, "c" },
    { "OSMesaDestroyContext", destroy, "c" },

    { "glTexImage1D", texture, "tlfw----" }, ALSO("EXT", "glTexImage3D", texture, "tlfwhd----"),
    { "glTexImage3DOES", texture, "tlfwhd----" },
    { "glCopyTexImage1D", texture, "tlf--w-" }, { "glCopyTexImage2D", texture, "tlf--wh-" },
    { "glCompressedTexImage1D", texture, "tlfw-z-" },
    ALSO("ARB", "glCompressedTexImage2D", texture, "tlfwh-z-"),
    ALSO("ARB", "glCompressedTexImage3D", texture, "tlfwhd-z-"),
    { "glTexImage2DMultisample", texture, "tsfwh-" }, { "glTexImage3DMultisample", texture, "tsfwhd-" },
    { "glTexStorage1D", texture, "tmfw" }, ALSO("EXT", "glTexStorage2D", texture, "tmfwh"),
    ALSO("EXT", "glTexStorage3D", texture, "tmfwhd"),
    { "glTexStorage2DMultisample", texture, "tsfwh-" }, { "glTexStorage3DMultisample", texture, "tsfwhd-" },
    { "glTextureStorage1D", texture, "nmfw" }, { "glTextureStorage2D", texture, "nmfwh" },
    { "glTextureStorage3D", texture, "nmfwhd" }, { "glTextureStorage2DMultisample", texture, "nsfwh-" },
    { "glTextureStorage3DMultisample", texture, "nsfwhd-" },
    { "glTextureImage2DEXT", texture, "ntlfwh----" }, { "glTextureImage3DEXT", texture, "ntlfwhd----" },
    { "glCompressedTextureImage2DEXT", texture, "ntlfwh-z-" },
    { "glTextureStorage2DEXT", texture, "ntmfwh" }, { "glTextureStorage3DEXT", texture, "ntmfwhd" },
    ALSO("EXT", "glGenerateMipmap", mipmaps, "t"), { "glGenerateTextureMipmap", mipmaps, "n" },
    { "glGenerateTextureMipmapEXT", mipmaps, "nt" },
    { "glCreateTextures", create_textures, "tkp" },
    ALSO("EXT", "glDeleteTextures", delete_textures, "kp"),

    ALSO("ARB", "glBufferData", buffer, "tz"), ALSO("EXT", "glBufferStorage", buffer, "tz"),
    ALSO("EXT", "glNamedBufferData", buffer, "nz"), ALSO("EXT", "glNamedBufferStorage", buffer, "nz"),
    ALSO("ARB", "glDeleteBuffers", delete_buffers, "kp"),

    ALSO("EXT", "glRenderbufferStorage", renderbuffer, "tfwh"),
    ALSO("EXT", "glRenderbufferStorageMultisample", renderbuffer, "tsfwh"),
    ALSO("EXT", "glNamedRenderbufferStorage", renderbuffer, "nfwh"),
    ALSO("EXT", "glNamedRenderbufferStorageMultisample", renderbuffer, "nsfwh"),
    ALSO("EXT", "glDeleteRenderbuffers", delete_renderbuffers, "kp"),
    { "glDeleteRenderbuffersOES", delete_renderbuffers, "kp" },
    { NULL },
};
// clang-format on
