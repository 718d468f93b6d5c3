plateau_part(config USES plateau_model)
