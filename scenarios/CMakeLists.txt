plateau_part(scenarios FOLDERS engine native USES plateau_model PACKAGES lua5.4)

file(GLOB runtime_files CONFIGURE_DEPENDS lua/*.lua)
foreach(file IN LISTS runtime_files)
  get_filename_component(name "${file}" NAME_WE)
  plateau_embed(plateau_scenarios lua_${name} "${file}")
endforeach()

add_subdirectory(examples/game)
file(GLOB examples CONFIGURE_DEPENDS examples/*.lua)
install(FILES ${examples} DESTINATION share/plateau/examples)
install(FILES plateau.lua DESTINATION share/plateau/lua)
