/* Ends the process when a script is stuck inside Lua's own library, as in a pattern that backtracks
 * without end. No hook runs there, and the loop would never turn again, even for a signal. */
#pragma once

/* Allows the calling thread this much CPU time; 0 lifts the limit. Always call it from one thread.
 */
void watchdog_allow(double cpu_s);
