plateau_part(linux USES plateau_model)
