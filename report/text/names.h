/* Functions' names, as short as a sentence needs them. */
#pragma once

/* plant_tree (libfoliage.so), with a long name cut short. module may be NULL. The caller frees it.
 */
char *wording_place(const char *function, const char *module);
