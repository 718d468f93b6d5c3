"""Loads a level for each line of input. Modes: ok, leak, thread (a leak off the main thread), and
native (a leak in C)."""

import ctypes
import json
import sys
import threading

mode = sys.argv[1]
history = []


def remember(number):
    history.append(json.loads(f'"{number:04000}"'))  # leaks


def load_level(number):
    actors = [{"id": i} for i in range(300)]
    for actor in actors:
        actor["peers"] = actors
    if mode in ("leak", "thread"):
        remember(number)
    if mode == "native":
        ctypes.CDLL(None).strdup(b"x" * 20000)


def play():
    for number, _ in enumerate(sys.stdin):
        load_level(number)
        print("done", flush=True)


print("ready", flush=True)
if mode == "thread":
    threading.Thread(target=play).start()
else:
    play()
