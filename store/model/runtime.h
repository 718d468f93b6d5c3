/* The runtimes with a garbage collector that plateau recognises. */
#pragma once

typedef enum {
    /* Those whose live heap it can read. */
    PL_RUNTIME_JVM,
    PL_RUNTIME_V8,
    PL_RUNTIME_PYTHON,
    PL_RUNTIME_LUA,
    PL_RUNTIME_GO,
    /* The others. */
    PL_RUNTIME_DOTNET,
    PL_RUNTIME_MONO,
    PL_RUNTIME_RUBY,
    PL_RUNTIMES, /* also stands for none */
} pl_runtime;

typedef struct {
    const char *title;         /* "the JVM" */
    const char *live_series;   /* bytes live after a collection; or NULL */
    const char *unseen_series; /* private bytes of the processes that are missing from that */
} pl_runtime_names;

extern const pl_runtime_names pl_runtimes[PL_RUNTIMES];

/* What Go's runtime has taken from the system for use. The probe cannot tell that. */
#define PL_GO_MAPPED_SERIES "runtime/go"

pl_runtime pl_runtime_of_series(const char *name);
pl_runtime pl_runtime_of_heap(const char *heap); /* as in pl_stack */
