import sys
import time


def tree(depth: int) -> object:
    return {"name": f"node{depth}", "children": [tree(depth - 1), tree(depth - 1)] if depth else []}


for _ in sys.stdin:
    level = [tree(10) for _ in range(15)]
    print("done", time.process_time(), flush=True)
