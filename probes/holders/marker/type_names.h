/* Names of types and functions, as short as a reader would write them. */
#pragma once

/* Without default template arguments and inline namespaces; a container's node or a shared
 * pointer's control block gives the type within it. The caller frees it. */
char *type_name_shorten(const char *name);
/* Without its parameters: "Level::load". The caller frees it. */
char *function_name_shorten(const char *name);
