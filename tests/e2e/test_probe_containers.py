"""The probe in other namespaces than plateau's."""

import subprocess

import pytest

from tests.support.actor import ACTOR, PROBE, assert_changes, blind_spots, perform, soak
from tests.support.planted import functions

BUBBLEWRAP = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
CONTAINERS = {
    "unshare": ["unshare", "--map-root-user", "--ipc", ACTOR],
    "bubblewrap": [*BUBBLEWRAP, "--tmpfs", "/mnt", "--ro-bind", ACTOR.parent, "/mnt/my game",
                   "/mnt/my game/actor"],
}

pytestmark = pytest.mark.skipif(subprocess.run([*BUBBLEWRAP, "true"]).returncode != 0,
                                reason="this machine does not allow containers")


@pytest.mark.parametrize("container", CONTAINERS)
def test_leak_is_named(plateau, container):
    result = soak(plateau, "leak 48", command=CONTAINERS[container])
    assert (result.status, functions(result), blind_spots(result)) == (1, ["act_leak"], [])


def test_processes_come_and_go(plateau):
    assert_changes(plateau, "heap/malloc", [("fork 5000", 5000), ("kill_child", -5000)],
                   command=[*BUBBLEWRAP, ACTOR])


def test_cycles_are_called_across_a_network_namespace(plateau):
    result = plateau("run", "--format", "json", "--", *BUBBLEWRAP, ACTOR, "play 200", "exec_rest",
                     "/bin/true")
    assert (result.json["run"]["cycles"], blind_spots(result)) == (200, [])


def test_container_that_hides_the_probe_is_told(plateau):
    seen = perform(plateau, ["rest"] * 4, command=[*BUBBLEWRAP, "--tmpfs", PROBE.parent, ACTOR])
    seen.assert_told("actor did not load the probe", "Its container")
