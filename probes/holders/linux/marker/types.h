/* Between DWARF's entries and the types of names.h. */
#pragma once

#include "probes/holders/linux/marker/modules.h"
#include "probes/holders/marker/names.h"

debug_type type_of_entry(module *m, Dwarf_Die *die); /* of a variable; what a function returns */
debug_type type_pointed_to(debug_type pointer);
debug_type type_named(module *m, const char *name); /* a class, without its namespace */
bool type_is_library_entry(module *m, Dwarf_Die *die);
/* Whether a variable of this type has a byte at this offset. */
bool type_reaches(debug_type type, uint64_t offset);
