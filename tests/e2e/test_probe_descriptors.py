"""Descriptors, threads and shared memory are named like any other leak."""

import tempfile

import pytest

from tests.support.actor import ACTOR, live_stacks, perform, soak
from tests.support.planted import named


def leaks(result, heap="fds"):
    return [(suspect["function"], suspect["type"], pytest.approx(suspect["rate_per_cycle"]))
            for suspect in named(result) if suspect["heap"] == heap]


@pytest.mark.parametrize("act, kind", [
    ("lose_file", "file /dev/null"), ("lose_stream", "file /dev/null"),
    ("lose_save", "file {}/save*.dat"), ("lose_socket", "socket UDP"), ("lose_pipe_end", "pipe"),
    ("lose_eventfd", "eventfd"), ("lose_memfd", "memfd frame"), ("lose_epoll_copy", "epoll"),
    ("lose_received", "file /dev/null"), ("lose_link", "file /dev/fd/../root/dev/null"),
    ("lose_received 1", "file /dev/null"),
])
def test_lost_descriptor_has_its_stack_and_type(plateau, act, kind):
    result = soak(plateau, act)
    function = f"act_{act.split()[0]}"
    assert (result.status, leaks(result)) == (1, [(function, kind.format(plateau.folder), 1)])
    assert result.json["headline"].startswith("Leaks 1 file descriptor per cycle")
    assert function in result.json["headline"] and "too" not in result.json["headline"]


@pytest.mark.parametrize("act, probe", [("lose_unseen", "stacks"), ("lose_file", "counts"),
                                        ("lose_file", "off")])
def test_descriptors_are_grouped_without_the_probe(plateau, act, probe):
    result = soak(plateau, act, "--probe", probe)
    assert [(kind, rate) for _, kind, rate in leaks(result)] == [("file /dev/null", 1)]
    assert result.status == 1 and "file /dev/null" in result.json["headline"]


def test_what_backs_descriptors_is_no_suspect_though_it_has_one_holder(plateau):
    suspects = soak(plateau, "lose_two_streams").json["suspects"]
    assert [s["heap"] for s in suspects if s["verdict"] != "bounded"] == ["fds", "fds"]


def test_closed_descriptors_are_forgotten(plateau):
    assert soak(plateau, "close_in_every_way").status == 0
    assert live_stacks(plateau, "fds") == []


def test_child_of_vfork_closes_only_its_own(plateau):
    perform(plateau, ["lose_file", "close_all_in_vfork"])
    assert [stack[0] for _, _, stack in live_stacks(plateau, "fds")] == ["act_lose_file"]


def test_lost_descriptor_can_be_suppressed(plateau):
    (plateau.folder / "known").write_text("leak:act_lose_file\n")
    assert soak(plateau, "lose_file", "--suppress", "known").status == 0
    assert soak(plateau, "lose_file", "--tolerate", "1MiB/cycle").status == 1


def test_thread_leak_is_told_in_threads(plateau):
    result = soak(plateau, "lose_thread", cycles=60)
    assert result.json["headline"].startswith("Leaks 1 thread per cycle, in act_lose_thread")
    assert "too" not in result.json["headline"]


@pytest.fixture
def shared_folder(plateau):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        plateau.env["SHARED_FOLDER"] = folder
        yield folder


def test_shared_files_that_are_left_behind_count(plateau, shared_folder):
    assert soak(plateau, "make_shared_file 1").status == 0
    result = soak(plateau, "make_shared_file 0")
    assert (result.status, leaks(result, "shm")) == \
        (1, [("act_make_shared_file", f"file {shared_folder}/frame*", 65536)])
    assert soak(plateau, "rest", command=[ACTOR]).status == 0  # those are not this run's


def test_shared_files_of_processes_that_have_ended_count(plateau, shared_folder):
    script = 'echo ready; while read -r _; do mktemp -p "$SHARED_FOLDER" | xargs cp /bin/true;' \
             ' echo done; done'
    result = soak(plateau, "go", cycles=40, command=["sh", "-c", script])
    assert (result.status, result.series("heap/shm")["verdict"]) == (1, "leak")


def test_segments_count(plateau):
    assert leaks(soak(plateau, "lose_segment", cycles=40), "shm") == \
        [("act_lose_segment", "segment", 65536)]
