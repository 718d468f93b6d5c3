plateau_add_folders()
plateau_part(report FOLDERS formats page export
             USES plateau_store $<TARGET_NAME_IF_EXISTS:plateau_trend> PACKAGES jansson zlib)
