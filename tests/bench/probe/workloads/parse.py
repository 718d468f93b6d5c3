"""JSON, regular expressions and the compiler. With --driven, a small round for each input line."""

import argparse
import ast
import inspect
import json
import re
import sys

SOURCE = inspect.getsource(argparse)


def work(turn: int, users: int, source: str) -> list[object]:
    made = [{"id": j, "name": "user%d" % j, "tags": [str(k * j) for k in range(5)]}
            for j in range(users)]
    parsed = json.loads(json.dumps(made))
    parsed.sort(key=lambda user: user["name"])
    words = re.findall(r"\w+", source)
    if turn % 8 == 0:
        compile(ast.parse(source), "x", "exec")
    return [made, parsed, words]


if "--driven" in sys.argv:
    for turn, _ in enumerate(sys.stdin):
        kept = work(turn, 100 + turn % 50, inspect.getsource(work))
        print("done", flush=True)
else:
    for turn in range(40 * int(sys.argv[1])):
        kept = work(turn, 2000, SOURCE)
