/* Numbers as tables spell them: 1,234.5, 1.234,5, 1 234,5, 9.4e8, 1.27 GiB, 84%. */
#pragma once

#include <stdbool.h>

/* A unit of size as it was written. */
typedef struct {
    bool known;
    bool percent;
    int power;        /* 0 for bytes, 1 for K, 2 for M... */
    bool may_be_1000; /* kB or MB, as against K, KiB or MiB */
} size_unit;

typedef struct {
    double value;
    int decimals; /* its last digit is worth 10 to the minus this */
    /* '.' or ',' where the spelling proves which is the decimal mark; else 0. */
    char decimal_mark;
    /* The mark in 1,234 or 1.234, which may be either; else 0. value takes it for a decimal mark,
     * so as a thousands mark it makes the number 1000 times that. */
    char ambiguous_mark;
    size_unit unit;
} number;

bool number_parse(const char *text, number *out);
/* An empty cell, or one of the ways to say that there is no value: NaN, n/a, #DIV/0!... */
bool number_is_missing(const char *text);

size_unit size_unit_named(const char *name); /* which may be followed by a blank */
double size_unit_bytes(size_unit unit, double base);
