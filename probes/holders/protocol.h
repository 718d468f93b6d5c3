/* Between holders.c and the marker, which is run as: plateau-holders PID SEGMENT SIZE LIMIT_BYTES
 *
 * It answers in lines of JSON, of which the last whole one counts. The first comes before any debug
 * file is read, so that a file which crashes the marker costs only the names.
 *
 *   {"paused": BOOLEAN}, around a pause that would outlast the marker
 *   {"error": WHY}
 *   {"pause_s": S, "stacks": [{"stack", "bytes", "lost_bytes", "type",
 *                              "losses": [{"stamp", "bytes", "blocks"}],
 *                              "holders": [{"kind", "path", "variable", "bytes", "referrer"}]}]}
 *
 * These mean what they do in pl_marks, in the process's own numbers. "referrer" is
 * left out where there is none. */
#pragma once

#define HOLDERS_MARKER "plateau-holders"
enum { HOLDERS_MAX_CPU_S = 300 };
