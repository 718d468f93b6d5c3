plateau_add_folders()
