#pragma once

#include "scenarios/window/desktop.h"

char *png_data_url(const picture *p); /* the caller frees it */
