plateau_part(base FOLDERS os work USES m Threads::Threads PACKAGES jansson icu-uc zlib libuv libcurl)
add_subdirectory(os/${PLATEAU_SYSTEM}/supervisor)
