find_library(CSV_LIBRARY csv REQUIRED)
plateau_part(import FOLDERS parse recording table dumps prometheus umdh
             USES plateau_model ${CSV_LIBRARY} PACKAGES libpcre2-8 jansson libcurl)
