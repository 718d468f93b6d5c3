"""The probe across fork and exec, under `watch`, and when either side is killed."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.actor import (ACTOR, PROBE, Outsider, assert_changes, blind_spots, live_stacks,
                                 perform)
from tests.support.harness import is_running, wait_until
from tests.support.puppet import wait_for_cycles


def segments_of(pid):
    """The fields of each System V segment that a process made."""
    names, *rows = (line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines())
    return [dict(zip(names, row)) for row in rows if row[names.index("cpid")] == str(pid)]


def wait_for_the_probe(plateau):
    wait_until(lambda: plateau.query("SELECT 1 FROM readings WHERE series = 'heap/malloc'"))


def test_a_stream_of_children_that_call_between_readings_is_not_kept_waiting(plateau):
    seen = perform(plateau, ["take_in_children 600", "malloc 10"], "--timeout", "2m")
    assert seen.changes("heap/malloc")[-1] == 10


def test_forked_child_counts_only_what_it_allocates(plateau):
    steps = [("fork 5000", 5000), ("malloc 10", 10), ("kill_child", -5000),
             ("fork_without_handlers 6000", 6000), ("vfork_in_fork 7000", 7000),
             ("clear_environment", 0), ("fork 8000", 8000)]
    assert assert_changes(plateau, "heap/malloc", steps).blind_spots == []
    assert [stack[0] for size, _, stack in live_stacks(plateau) if size == 7000] == \
        ["act_vfork_in_fork"]


def test_new_programs_are_followed(plateau):
    seen = perform(plateau, ["spawn 5000", "vfork 6000", "kill_child", "fail_to_exec", "malloc 10",
                             "exec 7000"])
    start = seen.values("heap/malloc")[0]
    assert seen.changes("heap/malloc") == [start + 5000, start + 6000, -start - 6000, 0, 10, 6990]
    assert seen.blind_spots == []


def test_exec_with_a_cleared_environment_is_told(plateau):
    seen = perform(plateau, ["exec_without_environment", *["rest"] * 4])
    assert len(seen.values("heap/malloc")) == 1 and len(seen.values("process/private")) == 6
    seen.assert_told("actor did not load the probe", "env -i")


def test_cycle_commands_do_not_get_the_probe(plateau):
    result = plateau("run", "--cycles", 1, "--cycle", "! grep plateau-probe /proc/self/maps",
                     "--format", "json", "--", ACTOR)
    assert result.json["run"]["end"] == "completed"


def test_watch_sees_heaps_and_stacks_of_a_preloaded_program(plateau):
    actor = Outsider(plateau, "name_pool", "take 0", "malloc 100000")
    result = plateau("watch", "--cycles", 100, "--format", "json", *actor.cycle_options("leak 48"),
                     actor.pid)
    assert (result.status, result.series("heap/pool")["last"], blind_spots(result)) == (1, 100, [])
    assert [(suspect["frames"][0]["function"], suspect["blocks"])
            for suspect in result.json["suspects"]] == [("act_leak", 100)]


def test_second_watch_does_not_take_older_blocks_for_its_own(plateau):
    actor = Outsider(plateau)
    for act in ("leak 48", "rest"):
        result = plateau("watch", "--cycles", 60, "--format", "json", *actor.cycle_options(act),
                         actor.pid)
    assert (result.json["suspects"], blind_spots(result)) == ([], [])
    assert plateau.query("SELECT count(*), sum(blocks) FROM survivors WHERE run_id = 2 AND stack IN"
                         " (SELECT stack FROM stack_frames WHERE run_id = 2"
                         " AND function = 'act_leak')") == [(1, 60)]


def test_one_reader_at_a_time(plateau):
    actor = Outsider(plateau)
    plateau.start("watch", "--interval", "20ms", actor.pid)
    wait_for_the_probe(plateau)
    result = plateau("watch", "--db", "other.db", "--cycles", 70, "--cycle", "true", "--format",
                     "json", actor.pid)
    told, = blind_spots(result)
    assert "another plateau is reading it" in told


def test_watch_says_when_there_is_no_probe(plateau):
    actor = Outsider(plateau, probe="")
    told, = blind_spots(plateau("watch", "--cycles", 4, "--cycle", "true", "--format", "json",
                                actor.pid))
    assert "actor was started without the probe" in told


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_target_outlives_its_watcher(plateau, blow):
    actor = Outsider(plateau)
    watch = plateau.start("watch", "--interval", "20ms", actor.pid)
    wait_for_the_probe(plateau)
    actor.perform("play 5")
    watch.send_signal(blow)
    actor.perform("play 500")  # each would take two seconds if it waited for the watcher
    watch.kill()
    watch.wait()
    result = plateau("watch", "--cycles", 3, "--format", "json", *actor.cycle_options("leak 48"),
                     actor.pid)
    assert result.series("heap/malloc")["last"] > 250 * 1000
    assert blind_spots(result) == []


@pytest.mark.parametrize("victim", ["plateau", "target"])
def test_segment_is_private_and_goes_with_its_users(plateau, victim):
    run = plateau.start("run", "--ready", "^ready", "--send", "rest", "--expect", "^done", "--hold",
                        "10ms", "--", "sh", "-c", 'echo $$ >pid; exec "$0"', ACTOR)
    wait_for_cycles(plateau, 1)
    pid = int((plateau.folder / "pid").read_text())
    assert {(each["perms"], each["uid"]) for each in segments_of(pid)} == \
        {("1600", str(os.geteuid()))}  # 1000: it is marked removed
    os.kill(run.pid if victim == "plateau" else pid, signal.SIGKILL)
    run.wait()
    wait_until(lambda: not is_running(pid) and not segments_of(pid), "the segment to go")


def test_probe_names_no_library_and_no_version():
    """A loader would end a program that lacks one."""
    headers = subprocess.check_output(["objdump", "-p", PROBE], text=True)
    assert "GNU_HASH" in headers and "NEEDED" not in headers and "VERNEED" not in headers
