plateau_part(process USES plateau_model)
