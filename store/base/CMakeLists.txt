plateau_part(base USES m Threads::Threads PACKAGES jansson)
