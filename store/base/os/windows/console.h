/* The console's part of system.h. */
#pragma once

void console_start(void); /* UTF-8 and escape sequences, until plateau exits */
