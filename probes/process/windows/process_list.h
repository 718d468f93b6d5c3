/* Every process of the machine at one moment. Empty when zeroed. */
#pragma once

#include "store/base/os/windows/win32.h"

typedef struct {
    DWORD id, parent; /* the parent may have ended, and its id may be another's by now */
    double created_at;
    double threads;
    ULONG handles;       /* under Wine, the size of its table */
    bool suspended;      /* all its threads are */
    bool busy;           /* some thread is not waiting */
    const wchar_t *name; /* the program's file name */
} listed_process;

typedef struct {
    PL_LIST(listed_process) processes;
    void *answer;
    ULONG answer_size;
} process_list;

bool process_list_refresh(process_list *list);
const listed_process *process_list_find(const process_list *list, DWORD id); /* or NULL */
const listed_process *process_list_parent(const process_list *list, const listed_process *child);
void process_list_clear(process_list *list);
