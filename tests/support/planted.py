"""Ways to run tests/targets/stacks/planted.c, and to read what was blamed."""

from tests.support.harness import target

PLANTED = target("planted")


def planted(behaviours, *options, program=PLANTED, cycles=300):
    """The words of a run. Without cycles it goes on until it is stopped."""
    length = ["--cycles", cycles] if cycles else []
    return ["run", "--format", "json", "--ready", "^ready", "--send", "{}", "--expect", "^done",
            "--each", "town,swamp,keep", *length, *options, "--", program, *behaviours.split()]


def named(result, verdict="leak"):
    return [suspect for suspect in result.json["suspects"] if suspect["verdict"] == verdict]


def functions(result, verdict="leak"):
    return [suspect["function"] for suspect in named(result, verdict)]
