/* The sample game's sounds. */
#pragma once

void mixer_play_echo(void);
void mixer_stop_all(void);
