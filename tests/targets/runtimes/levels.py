"""Loads a level for each line of input. Modes: ok, leak, thread (a leak off the main thread),
native (a leak in C), slow (a few bytes), kept (a leak of what other code has made), and burst (a
leak after a start-up that allocates far faster than the levels)."""

import ctypes
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

mode = sys.argv[1]
history = []
pool = ThreadPoolExecutor(1)


def remember(number):
    history.append(json.loads(f'"{number:04000}"'))  # leaks


def audit(name):
    history.append({"name": name})  # leaks


def load_level(number):
    actors = [{"id": i} for i in range(300)]
    for actor in actors:
        actor["peers"] = actors
    if mode in ("leak", "thread", "burst"):
        remember(number)
    if mode == "kept":  # the pool's stacks are the library's alone, and the dicts are reused ones
        for name in pool.map(json.dumps, ["n" * 200] * 20):
            audit(name)
    if mode == "slow":
        history.append(object())
    if mode == "native":
        ctypes.CDLL(None).strdup(b"x" * 20000)


def play():
    for number, _ in enumerate(sys.stdin):
        load_level(number)
        print("done", flush=True)


if mode == "burst":
    for _ in range(200_000):
        bytes(30_000)
print("ready", flush=True)
if mode == "thread":
    threading.Thread(target=play).start()
else:
    play()
