plateau_add_folders()
plateau_part(report FOLDERS formats page export
             USES plateau_store plateau_trend PACKAGES jansson zlib)
