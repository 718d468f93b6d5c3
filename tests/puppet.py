"""Ways to run tests/targets/process/puppet.c."""

import subprocess

from tests.harness import target, wait_until

PUPPET = target("puppet")


def driven(order, *options, at_start=(), command=(PUPPET,)):
    """The words of a run that sends the same order in each cycle."""
    return ["run", "--format", "json", "--ready", "^ready", "--send", order, "--expect", "^done",
            *options, "--", *command, *at_start]


def start_outside(plateau, *at_start):
    """A puppet that plateau did not launch."""
    process = plateau.spawn(PUPPET, *at_start, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"ready\n"
    return process


def wait_for_cycles(plateau, count):
    wait_until(lambda: plateau.query("SELECT 1 FROM runs WHERE cycles >= ?", count), "cycles")


def wait_for_samples(plateau, count):
    wait_until(lambda: plateau.query("SELECT 1 FROM samples WHERE n >= ?", count), "readings")
