"""Ways to run tests/targets/process/puppet.c."""

import subprocess
from collections.abc import Iterable

from tests.support.harness import Plateau, target, wait_until

PUPPET = target("puppet")


def driven(order: str, *options: object, at_start: Iterable[str] = (),
           command: Iterable[object] = (PUPPET,)) -> list[object]:
    """The words of a run that sends the same order in each cycle."""
    return ["run", "--format", "json", "--ready", "^ready", "--send", order, "--expect", "^done",
            *options, "--", *command, *at_start]


def start_outside(plateau: Plateau, *at_start: str,
                  program: object = PUPPET) -> subprocess.Popen[bytes]:
    """A puppet that plateau did not launch."""
    process = plateau.spawn(program, *at_start, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout and process.stdout.readline().rstrip() == b"ready"
    return process


def cycle_options(pid: int, order: str) -> list[str]:
    """Lets a watch give the order in each cycle, and wait for the answer."""
    return ["--cycle", f"echo '{order}' >/proc/{pid}/fd/0; read -r answer </proc/{pid}/fd/1"]


def wait_for_cycles(plateau: Plateau, count: int) -> None:
    wait_until(lambda: plateau.query("SELECT 1 FROM runs WHERE cycles >= ?", count), "cycles")


def wait_for_samples(plateau: Plateau, count: int) -> None:
    wait_until(lambda: plateau.query("SELECT 1 FROM samples WHERE n >= ?", count), "readings")
