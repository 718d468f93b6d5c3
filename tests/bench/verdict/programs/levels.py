"""Builds a level, with reference cycles, for each line of input and keeps the last few.

Arguments: objects in a level, levels kept, objects lost with each.
"""

import random
import sys
from collections import deque


def actors(count: int) -> list[dict[str, object]]:
    level: list[dict[str, object]] = []
    level += [{"level": level, "skin": bytes(random.randint(10, 900))} for _ in range(count)]
    return level


def main(objects: int, kept: int, leaked: int) -> None:
    levels: deque[object] = deque(maxlen=kept)
    lost: list[object] = []
    for _ in sys.stdin:
        levels.append(actors(random.randint(objects // 2, objects * 3 // 2)))
        lost += actors(leaked)
        print("done", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
