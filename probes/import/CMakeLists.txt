find_library(CSV_LIBRARY csv REQUIRED)
plateau_part(import FOLDERS table dumps prometheus umdh USES plateau_model ${CSV_LIBRARY}
             PACKAGES icu-uc zlib jansson libcurl)
