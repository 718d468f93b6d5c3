plateau_part(model USES m Threads::Threads)
