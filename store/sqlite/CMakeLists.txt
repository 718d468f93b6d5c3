plateau_part(store USES plateau_model PACKAGES sqlite3)

# The files of schema/N, in the order of their names, bring a database to version N.
set(version 1)
while(IS_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/schema/${version}")
  file(GLOB files CONFIGURE_DEPENDS "schema/${version}/*.sql")
  plateau_embed(plateau_store schema_${version} ${files})
  math(EXPR version "${version} + 1")
endwhile()
