#include "mixer.h"

#include <stdlib.h>

enum { ECHO_SAMPLES = 2400 };

typedef struct EchoVoice {
    struct EchoVoice *next;
    short delayed[ECHO_SAMPLES];
} EchoVoice;

struct {
    EchoVoice *playing_voices, *finished_voices;
} g_mixer;

void mixer_play_echo(void)
{
    EchoVoice *voice = malloc(sizeof *voice);
    if (!voice)
        return;
    *voice = (EchoVoice){ .next = g_mixer.playing_voices };
    g_mixer.playing_voices = voice;
}

/* The demo's held leak: finished voices are kept for reuse, but nothing reuses them. */
void mixer_stop_all(void)
{
    while (g_mixer.playing_voices) {
        EchoVoice *voice = g_mixer.playing_voices;
        g_mixer.playing_voices = voice->next;
        voice->next = g_mixer.finished_voices;
        g_mixer.finished_voices = voice;
    }
}
