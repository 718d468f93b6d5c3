"""What a mark costs: the target's pause, and the marker's CPU time and memory."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.harness import BUILD, target

SUPPORT = BUILD / "lib/plateau"
MIB = 1 << 20


def segment_of(pid: int) -> list[str]:
    """Its number and size."""
    rows = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]]
    return next([row[1], row[3]] for row in rows if int(row[4]) == pid)


def measure(blocks: int) -> None:
    environment = {**os.environ, "LD_PRELOAD": str(SUPPORT / "libplateau-probe.so")}
    with subprocess.Popen([target("many_blocks"), str(blocks)], env=environment, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        assert program.stdout
        heap_bytes = int(program.stdout.readline())
        with subprocess.Popen([SUPPORT / "plateau-holders", str(program.pid),
                               *segment_of(program.pid), str(1 << 40)],
                              stdout=subprocess.PIPE, text=True) as marker:
            assert marker.stdout
            answer = json.loads(marker.stdout.readlines()[-1])
            usage = os.wait4(marker.pid, 0)[2]
    assert any(stack["holders"] for stack in answer["stacks"]), answer
    print(f"| {blocks:,} | {heap_bytes / MIB:,.0f} MiB | {1000 * answer['pause_s']:.0f} ms "
          f"| {usage.ru_utime + usage.ru_stime:.1f} s | {usage.ru_maxrss / 1024:,.0f} MiB |")


if __name__ == "__main__":
    print("| Blocks | Heap | Pause | CPU | The marker's memory |\n|---|---|---|---|---|")
    for count in sys.argv[1:] or ["1000000", "10000000"]:
        measure(int(count))
