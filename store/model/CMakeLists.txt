plateau_part(model USES plateau_base)
