/* What the users of a libuv loop have in common. */
#pragma once

#include <uv.h>

/* A close callback that frees handle->data. */
void loop_free_owner(uv_handle_t *handle);
/* An allocation callback. All readers share the buffer, so use it up within the read callback. */
void loop_read_buffer(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer);

/* Writes a copy of the bytes. `written` may be NULL, and is also called for a failure at once. */
typedef void loop_write_callback(void *stream_data, int status);
int loop_write(uv_stream_t *stream, const char *bytes, size_t size, loop_write_callback *written);

/* Fires once, counting from now rather than from the start of the loop's turn. */
void loop_start_timer(uv_timer_t *timer, uv_timer_cb callback, double after_s);
/* Runs the loop until its handles have closed, and releases it. */
void loop_finish(uv_loop_t *loop);
