/* OpenGL without a display. The functions are found in the way that `start` was told. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <dlfcn.h>

#include "tests/targets/probe/stage.h"

static enum { LINKED, BY_EGL, BY_GLX, BY_DLSYM } way;
static EGLDisplay display;
static EGLContext first_context;
static GLuint texture, buffer, renderbuffer;

static void *find(const char *name, void *linked)
{
    static void *library;
    if (way == LINKED || way == BY_EGL)
        return way == LINKED ? linked : (void *)eglGetProcAddress(name);
    if (!library)
        library = stage_keep(dlopen(way == BY_GLX ? "libGL.so.1" : "libGLESv2.so.2", RTLD_LAZY));
    void *(*by_glx)(const char *) = (void *(*)(const char *))dlsym(library, "glXGetProcAddressARB");
    void *found = way == BY_GLX ? by_glx(name) : dlsym(library, name);
    return found ? found : linked;
}

#define GL(name) ((__typeof__(&(name)))find(#name, (void *)(name)))

static EGLContext use(EGLContext context)
{
    CHECK(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
    return context;
}

static EGLContext new_context(EGLContext shared)
{
    return use(eglCreateContext(display, EGL_NO_CONFIG_KHR, shared, NULL));
}

ACT(start)
{
    way = number;
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    CHECK(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
    first_context = new_context(EGL_NO_CONTEXT);
}

static NOT_INLINED void bind_new(GLenum target)
{
    GL(glGenTextures)(1, &texture);
    GL(glBindTexture)(target, texture);
}

static NOT_INLINED void upload(long side)
{
    static char pixels[256 * 256 * 4];
    GL(glTexImage2D)(GL_TEXTURE_2D, 0, GL_RGBA8, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    CHECK(glGetError() == GL_NO_ERROR);
}

ACT(texture)
{
    bind_new(GL_TEXTURE_2D);
    upload(number);
}

ACT(upload_again)
{
    upload(number);
}

ACT(mipmaps)
{
    GL(glGenerateMipmap)(GL_TEXTURE_2D);
}

ACT(compressed)
{
    bind_new(GL_TEXTURE_2D);
    GL(glCompressedTexImage2D)(GL_TEXTURE_2D, 0, GL_COMPRESSED_RGB8_ETC2, 16, 16, 0, 128, NULL);
}

ACT(cube)
{
    GL(glCreateTextures)(GL_TEXTURE_CUBE_MAP, 1, &texture);
    GL(glTextureStorage2D)(texture, 2, GL_RGBA16F, 8, 8);
}

ACT(array)
{
    bind_new(GL_TEXTURE_2D_ARRAY);
    GL(glTexStorage3D)(GL_TEXTURE_2D_ARRAY, 2, GL_R8, 8, 8, 10);
}

ACT(proxy)
{
    GL(glTexImage2D)(GL_PROXY_TEXTURE_2D, 0, GL_RGBA8, 64, 64, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    CHECK(glGetError() == GL_NO_ERROR);
}

ACT(delete_texture)
{
    GL(glDeleteTextures)(1, &texture);
}

ACT(buffer)
{
    GL(glGenBuffers)(1, &buffer);
    GL(glBindBuffer)(GL_ARRAY_BUFFER, buffer);
    GL(glBufferData)(GL_ARRAY_BUFFER, number, NULL, GL_STATIC_DRAW);
}

ACT(renderbuffer)
{
    GL(glGenRenderbuffers)(1, &renderbuffer);
    GL(glBindRenderbuffer)(GL_RENDERBUFFER, renderbuffer);
    GL(glRenderbufferStorageMultisample)(GL_RENDERBUFFER, 4, GL_RGBA8, number, number);
}

ACT(delete_others)
{
    GL(glDeleteBuffers)(1, &buffer);
    GL(glDeleteRenderbuffers)(1, &renderbuffer);
    CHECK(glGetError() == GL_NO_ERROR);
}

/* It shares the first one's objects unless `number` is 0. */
ACT(new_context)
{
    new_context(number ? first_context : EGL_NO_CONTEXT);
}

ACT(end_context)
{
    CHECK(eglDestroyContext(display, eglGetCurrentContext()));
    use(first_context);
}

ACT(terminate)
{
    CHECK(eglTerminate(display));
}

ACT(load_level)
{
    bind_new(GL_TEXTURE_2D);
    upload(128);
    act_delete_texture(0);
    if (number)
        act_texture(number);
}
