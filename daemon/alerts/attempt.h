/* One try at handing one message to one receiver. */
#pragma once

#include "daemon/alerts/message.h"
#include "daemon/alerts/receiver.h"
#include "store/base/work/transfers.h"

typedef struct {
    enum {
        ATTEMPT_DELIVERED,
        ATTEMPT_FAILED,  /* worth another try */
        ATTEMPT_REFUSED, /* this message will never be taken */
        ATTEMPT_GONE,    /* nor will any other */
    } outcome;
    char cause[240];      /* never holds anything of the address */
    double retry_after_s; /* as the receiver asked, or 0 */
} attempt_result;

/* Runs on the loop, never from within the call that started the attempt, which is then over. */
typedef void attempt_done(void *context, const attempt_result *result);

typedef struct attempt {
    attempt_done *done;
    void *context;
    void (*cancel)(struct attempt *a); /* done is then not called */
} attempt;

/* These need neither the receiver nor the message once they have returned. */
attempt *attempt_start(transfers *network, const receiver *to, const json_t *message,
                       attempt_done *done, void *context);
attempt *attempt_command(uv_loop_t *loop, const char *command, const json_t *message,
                         attempt_done *done, void *context);
