/* libcurl on a libuv loop. The library is started by the first transfer, since it is not small. */
#pragma once

#include <curl/curl.h>
#include <uv.h>

typedef struct transfers transfers;

/* The caller's, until done has been called or the transfer is cancelled. */
typedef struct transfer {
    CURL *easy;
    void (*done)(struct transfer *t, CURLcode result); /* never from within a call made here */
} transfer;

transfers *transfers_open(uv_loop_t *loop);
uv_loop_t *transfers_loop(const transfers *all);
CURL *transfers_new_handle(transfers *all);
void transfers_start(transfers *all, transfer *t);
void transfers_cancel(transfers *all, transfer *t);
/* No transfer may be under way. The loop frees it later. */
void transfers_close(transfers *all);
