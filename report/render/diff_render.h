/* Two snapshots' difference, and the list of snapshots, in any format. */
#pragma once

#include "report/history/diff.h"
#include "report/render/document/style.h"

/* The caller frees both. */
char *diff_render(const snapshot_diff *diff, report_style style);
char *diff_render_snapshots(const pl_recording *recording, report_style style);
