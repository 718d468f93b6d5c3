/* What surrounds a document in HTML. In other formats there is nothing around it. */
#pragma once

#include "report/render/document/document.h"

#define FRAME_POLICY \
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
#define FRAME_LIVE_POLICY "; connect-src 'self'"

extern const char page_style[], page_script[];

void frame_open(document *d, const char *title);
void frame_title(document *d, const char *title); /* the one that is shown */
char *frame_close(document *d, bool with_script); /* as document_take */
