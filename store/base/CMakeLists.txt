plateau_part(base FOLDERS os work USES m Threads::Threads PACKAGES jansson icu-uc zlib libuv libcurl)
target_compile_definitions(plateau_base PRIVATE PLATEAU_SUPPORT_PATH="${PLATEAU_SUPPORT_PATH}")
add_subdirectory(os/${PLATEAU_SYSTEM}/supervisor)
