plateau_part(trend USES plateau_model)
