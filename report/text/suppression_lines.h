/* What to write in a file for --suppress. */
#pragma once

#include "report/stacks/suspect.h"

/* The lines that would silence this suspect and no other of the list. The caller frees them. */
char *suppression_lines(const suspect *s, const suspect_list *all);
