/* What the symbols and debug information of a process say about its memory. Each system has its
 * own. The caller frees the strings that are not const. */
#pragma once

#include "probes/heap/heap_stacks.h"
#include "probes/holders/marker/image.h"

typedef struct names names;

/* A type of the program. Unknown when zeroed. */
typedef struct {
    void *module, *entry;
} debug_type;

typedef struct {
    const char *module; /* its path, or NULL */
    uint64_t offset;
} return_address;

names *names_open(const image *copy);

/* The word at some place in an object. The members of the standard library's types are left out. */
typedef struct {
    char *owner;   /* the outermost of the program's own types that holds it, or NULL */
    char *members; /* from there: ".voices[].next", or empty */
    debug_type pointee;
} named_word;

named_word names_word_in(debug_type type, uint64_t offset);

/* A word of a root. */
typedef struct {
    enum {
        NAMED_PLACE,  /* not a variable: "the stack of main" */
        NAMED_SYMBOL, /* a variable of unknown type, or a module: "server" */
        NAMED_VARIABLE,
    } kind;
    char *text;
    uint64_t start; /* of the symbol or module */
    debug_type pointee;
} named_root;

named_root names_root(names *n, const image_root *root, uint64_t address);

/* The class of an object that begins with this word, if that points to a virtual table; else NULL.
 */
char *names_class_of(names *n, uint64_t first_word, debug_type *type);
/* What a C++ allocator in this frame, inlined or not, returns a pointer to. */
debug_type names_allocated_at(names *n, return_address frame);
char *names_function_at(names *n, return_address frame); /* or NULL */

char *names_type(debug_type type);         /* or NULL */
uint64_t names_type_size(debug_type type); /* 0 if unknown, or if it ends in an open array */
bool names_type_is_library(debug_type type);
