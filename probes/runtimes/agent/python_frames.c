#include "probes/runtimes/agent/python_frames.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIELD(type, object, offset) (*(type *)((char *)(object) + (offset)))

enum { FIRST_MINOR = 11, LONGEST_NAME = 512 };

/* Offsets that are the same in every known version, and those of 3.11 alone. */
enum { OBJECT_TYPE = 8, THREAD_INTERPRETER = 16, CODE_FILE = 112, CODE_NAME = 120, FRAME_AT = 56 };
enum { THREAD_TRACING = 44, THREAD_PROFILER = 64, THREAD_TRACER = 72, TRACING_ON = 255 };
enum { OWNED_BY_INTERPRETER = 3 }; /* from here on, a frame is none of the program's */

/* Offsets within PyThreadState, _PyCFrame, _PyInterpreterFrame and PyCodeObject. */
static const struct layout {
    uint8_t thread_frame, has_cframe, cframe_frame;
    uint8_t frame_code, frame_caller, frame_owner;
    uint8_t code_first_line, code_instructions;
} layouts[] = {
    { 56, true, 8, 32, 48, 69, 72, 184 },
    { 56, true, 0, 0, 8, 70, 68, 192 },
    { 72, false, 0, 0, 8, 70, 68, 200 },
    { 72, false, 0, 0, 8, 74, 68, 208 },
}, *layout;

static struct {
    void *code_type;
    int (*line_at)(void *code, int offset);
    ptrdiff_t (*length)(void *string);
    uint32_t (*character)(void *string, ptrdiff_t index);
    int (*add_pending_call)(void *interpreter, int (*work)(void *), void *, int main_thread_only);
} python;

static void *(*current_thread)(void);
static int (*deferred)(void *);

bool python_frames_open(unsigned minor_version)
{
    if (minor_version - FIRST_MINOR >= COUNT(layouts))
        return false;
    layout = &layouts[minor_version - FIRST_MINOR];
    current_thread = agent_find(RTLD_DEFAULT, layout->has_cframe ? "_PyThreadState_UncheckedGet"
                                                                 : "PyThreadState_GetUnchecked");
    return current_thread && agent_find_functions(RTLD_DEFAULT,
                                                  "PyCode_Type\0PyCode_Addr2Line\0"
                                                  "PyUnicode_GetLength\0PyUnicode_ReadChar\0"
                                                  "_PyEval_AddPendingCall\0",
                                                  &python);
}

/* Python's own conversion allocates. */
static void to_utf8(void *string, char *text)
{
    const char *end = text + LONGEST_NAME - 4;
    for (ptrdiff_t i = 0, length = python.length(string); i < length && text < end; i++) {
        uint32_t c = python.character(string, i);
        int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
        *text++ = (char)(more ? 0xff80u >> more | c >> 6 * more : c);
        while (more--)
            *text++ = (char)(0x80 | (c >> 6 * more & 0x3f));
    }
    *text = '\0';
}

static uint32_t frame_number(void *code, const char *instruction)
{
    void *name = FIELD(void *, code, CODE_NAME), *file = FIELD(void *, code, CODE_FILE);
    uint64_t key = mix(mix(mix((uintptr_t)instruction, (uintptr_t)name), (uintptr_t)file),
                       FIELD(uint32_t, code, layout->code_first_line));
    uint32_t known = stacks_find_frame(key);
    if (known)
        return known;
    char name_text[LONGEST_NAME], file_text[LONGEST_NAME];
    to_utf8(name, name_text);
    to_utf8(file, file_text);
    int line = python.line_at(code, (int)(instruction - (char *)code - layout->code_instructions));
    return stacks_add_frame(key, name_text, file_text, line > 0 ? line : 0);
}

void python_frames_capture(backtrace *calls)
{
    void *thread = current_thread();
    void *frame = thread ? FIELD(void *, thread, layout->thread_frame) : NULL;
    if (frame && layout->has_cframe)
        frame = FIELD(void *, frame, layout->cframe_frame);
    calls->depth = 0;
    for (; frame && calls->depth < AGENT_MAX_DEPTH;
         frame = FIELD(void *, frame, layout->frame_caller)) {
        if (FIELD(uint8_t, frame, layout->frame_owner) >= OWNED_BY_INTERPRETER)
            continue;
        /* From 3.14 on, the reference has a tag in its lowest bits. */
        void *code = (void *)(FIELD(uintptr_t, frame, layout->frame_code) & ~(uintptr_t)3);
        if (code && FIELD(void *, code, OBJECT_TYPE) == python.code_type)
            calls->frames[calls->depth++] = frame_number(code, FIELD(char *, frame, FRAME_AT));
    }
}

/* Python works out whether it is tracing afresh when this returns. */
static int profile_once(void *argument, void *frame, int event, void *value)
{
    (void)argument, (void)frame, (void)event, (void)value;
    FIELD(void *, current_thread(), THREAD_PROFILER) = NULL;
    return deferred(NULL);
}

/* 3.11 runs pending calls on the main thread alone, which may be waiting for the others. */
void python_frames_defer(int (*work)(void *))
{
    void *thread = current_thread();
    if (!thread)
        return;
    if (layout != layouts || syscall(SYS_gettid) == getpid() ||
        FIELD(void *, thread, THREAD_PROFILER) || FIELD(void *, thread, THREAD_TRACER) ||
        FIELD(int, thread, THREAD_TRACING)) {
        python.add_pending_call(FIELD(void *, thread, THREAD_INTERPRETER), work, NULL, false);
        return;
    }
    deferred = work;
    FIELD(void *, thread, THREAD_PROFILER) = (void *)profile_once;
    FIELD(uint8_t, FIELD(void *, thread, layout->thread_frame), 0) = TRACING_ON;
}
