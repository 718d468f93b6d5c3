/* What the probe's parts on Windows tell each other as it starts. */
#pragma once

#include "probes/preload/probe_state.h"
#include "probes/preload/windows/patch.h"
#include "probes/wire/windows/injection.h"

extern wire_settings probe_settings;

bool threads_start(void); /* finds a TLS slot */
void threads_begin_recording(void);
bool modules_start(void);
bool doorbell_start(void);
void heaps_note_early_blocks(void);
void process_hooks_start(void);
void crashes_start(void);

/* Each ends with an entry that has no name. */
extern const hook heap_hooks[], memory_hooks[], handle_hooks[], process_hooks[];

void crashes_note_end(DWORD status); /* of this process */
void handles_add(HANDLE handle, wire_kind kind, const uintptr_t *call_site);
