"""The probe leaves its host unharmed, and the report says what it could not see."""

import mmap
import platform
import subprocess
import sys

import pytest

from tests.support.actor import (ACTOR, ALLOCATORS, MIB, PORTABLE_PROBE, Outsider, actor_over,
                                 assert_changes, blind_spots, live_stacks, perform)
from tests.support.harness import PLATEAU, target, wait_until

RESTS = ["rest"] * 4
WORKERS = 4


def assert_stress_is_counted(plateau, allocator, rounds, times):
    seen = perform(plateau, [f"stress {rounds}"] * times, at_start=["stress 4"],
                   command=actor_over(allocator))
    leaks = WORKERS * rounds
    assert seen.changes("heap/mmap") == [leaks * mmap.PAGESIZE] * times
    assert seen.changes("heap/custom-3") == [leaks * 10] * times
    assert (set(seen.values("heap/stacks")), set(seen.values("gauge/signalled"))) == ({0}, {1})
    # The loader and libc keep a little for themselves, so only the program's own stacks are exact.
    stacks = live_stacks(plateau)
    own = [(size, blocks) for size, blocks, stack in stacks
           if any(name in str(stack[:1]) for name in ("leak_under_stress", "exchange_blocks"))]
    total = leaks * times + WORKERS * 4
    assert own == [(1234 * total, total)]
    assert sum(size for size, _, _ in stacks) == seen.values("heap/malloc")[-1]
    assert seen.values("heap/malloc")[-1] - 1234 * total < 200_000
    assert [told for told in seen.blind_spots if "matched no live block" not in told] == []


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
def test_stress(plateau, allocator):
    assert_stress_is_counted(plateau, allocator, rounds=60, times=2)


@pytest.mark.long
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_long_stress(plateau, allocator):
    assert_stress_is_counted(plateau, allocator, rounds=500, times=10)


@pytest.mark.long
def test_stress_two_hundred_times(plateau):
    for turn in range(200):
        assert_stress_is_counted(plateau, ALLOCATORS[turn % len(ALLOCATORS)], rounds=8, times=1)


def test_stress_with_the_portable_unwinder(plateau):
    Outsider(plateau, probe=PORTABLE_PROBE).perform("stress 10")


def test_habits_that_break_other_profilers(plateau):
    acts = ["keep_errno 3000", "await_signal", "close_descriptors", "ask_about_seccomp",
            "end_first_thread", "malloc 1234"]
    seen = perform(plateau, acts)
    assert (seen.changes("heap/malloc")[-1], seen.blind_spots) == (1234, [])
    assert plateau.query("SELECT 1 FROM survivors WHERE bytes = 1234")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it is written in assembly")
def test_coroutine_whose_neighbour_is_unmapped(plateau):
    assert_changes(plateau, "heap/malloc", [("lose_the_page_above_a_stack", 2 * 1009)])


@pytest.mark.parametrize("by_prctl", [0, 1])
def test_probe_stops_before_a_seccomp_filter(plateau, by_prctl):
    seen = perform(plateau,
                   [f"forbid_madvise {by_prctl}", "keep_errno 3000", "fork 100", "thread 1"])
    seen.assert_told("seccomp", "PLATEAU_PROBE_UNDER_SECCOMP")
    assert len(seen.values("heap/malloc")) == 1


def test_probe_goes_on_under_a_filter_when_asked_to(plateau):
    plateau.env["PLATEAU_PROBE_UNDER_SECCOMP"] = "1"
    assert_changes(plateau, "heap/malloc", [("forbid_reboot", 0), ("malloc 10", 10)])


@pytest.mark.parametrize("call", range(5))
def test_probe_stays_out_of_a_program_that_starts_under_a_filter(plateau, call):
    seen = perform(plateau, [f"exec_forbidding {call}", "leak 10", *RESTS])
    assert any("was started under a seccomp filter" in told for told in seen.blind_spots)
    assert len(seen.values("heap/malloc")) == 1


def test_filter_around_plateau_itself_is_trusted(plateau):
    """As in a container."""
    process = plateau.spawn(ACTOR, "forbid_reboot 0", "exec_rest", PLATEAU, "run", "--format",
                            "json", "--cycles", 3, "--send", "leak 1000", "--expect", "^done", "--",
                            ACTOR, stdout=subprocess.PIPE)
    result = plateau.finish(process)
    assert (result.series("heap/malloc")["last"] >= 3000, blind_spots(result)) == (True, [])


def test_locked_memory_is_the_programs_alone(plateau):
    small = [target("actor_small")]
    seen = assert_changes(plateau, "heap/malloc", [("lock_memory", 0), ("leak 900000", 900000)],
                          at_start=["limit_locked_memory 8"], command=small)
    assert seen.blind_spots == []
    perform(plateau, ["fail_to_lock_memory"], at_start=["limit_locked_memory 1"], command=small)


@pytest.mark.parametrize("limit", ["-v", "-d"])
def test_probe_withdraws_when_the_program_needs_its_memory(plateau, limit):
    limited = ["sh", "-c", f'ulimit {limit} 131072; exec "$0"', ACTOR]
    seen = perform(plateau, ["fill_in_threads 26", "fork 100", "leak 100"], command=limited)
    assert any("the probe withdrew" in told for told in seen.blind_spots)
    assert len(seen.values("heap/malloc")) == 1


def test_request_that_would_fail_anyway_does_not_end_the_probe(plateau):
    assert_changes(plateau, "heap/malloc", [("malloc 1", 1), ("fail", 0), ("malloc 5", 5)],
                   at_start=["limit_address_space 512"])


def test_own_malloc_keeps_all_of_its_calls(plateau):
    seen = perform(plateau, ["mix"], command=[target("actor_own_malloc")])
    seen.assert_told("actor_own_malloc has a malloc of its own")
    assert seen.values("heap/malloc") == []


ECHO = r"""
#include <stdlib.h>
#include <unistd.h>
void *volatile kept[100];
int main(void)
{
    char line[64];
    for (int i = 0; write(1, "ready\ndone\n" + 6 * !!i, i ? 5 : 6) > 0 && read(0, line, 64) > 0;
         i++)
        kept[i] = malloc(1000);
}
"""


@pytest.mark.parametrize("flags, words, counted", [
    ("musl-gcc", "uses musl", False),
    ("cc -static", "is statically linked", False),
    ("cc -static-pie", "is statically linked", False),
    ("cc -fsanitize=address", "AddressSanitizer", True),
    ("cc -fsanitize=address -static-libasan", "has a malloc of its own", False),
])
def test_unusual_builds_run_and_are_told(plateau, flags, words, counted):
    subprocess.run([*flags.split(), "-xc", "-", "-o", "echo"], input=ECHO.encode(),
                   cwd=plateau.folder, check=True)
    seen = perform(plateau, RESTS, command=["./echo"])
    assert any(told.startswith("echo") and words in told for told in seen.blind_spots)
    assert seen.changes("heap/malloc") == [1000] * 4 * counted
    assert words in " ".join(plateau("report").out.split())


def test_address_space_limit_leaves_room_for_the_program(plateau):
    limited = ["sh", "-c", 'ulimit -v 131072; exec "$0"', ACTOR]
    assert_changes(plateau, "heap/malloc", [(f"malloc {80 * MIB}", 80 * MIB)], command=limited)
    assert_changes(plateau, "heap/malloc",
                   [("limit_address_space 128", 0), (f"malloc {80 * MIB}", 80 * MIB)])


def test_short_memory_ends_the_series_and_not_the_program(plateau):
    seen = perform(plateau, ["use_up_address_space 64", "exhaust_malloc 63", "rest"],
                   at_start=["limit_address_space 256"])
    assert any("ran short of memory" in told for told in seen.blind_spots)
    assert len(seen.values("heap/malloc")) == 2


def test_leak_that_overflows_its_table_does_not_pass_for_levelling_off(plateau):
    """A low limit on address space makes the tables small: this one fills in a sixth of the run."""
    seen = perform(plateau, ["take_many 1000"] * 400,
                   at_start=["name_pool", "limit_address_space 128"])
    seen.assert_told("ran short of memory")
    assert (seen.result.status, seen.result.series("heap/pool")["verdict"]) == (1, "leak")
    assert [(each["function"], each["verdict"]) for each in seen.result.json["suspects"]] == [
        ("act_take_many", "undecided")]


def test_overflowing_leak_fails_though_its_stack_stands_still(plateau):
    seen = perform(plateau, ["take_many 1000"] * 30 + ["fill_heaps 10"] + ["take_many 1000"] * 370,
                   at_start=["name_pool", "limit_address_space 128"])
    assert "bounded" not in [each["verdict"] for each in seen.result.json["suspects"]
                             if each["heap"] == "pool"]
    assert (seen.result.status, seen.result.series("heap/pool")["verdict"]) == (1, "leak")


def test_full_table_of_stacks_keeps_the_totals(plateau):
    seen = assert_changes(plateau, "heap/malloc", [("branch 16", 2 ** 16), ("malloc 10", 10)],
                          at_start=["limit_address_space 64"])
    seen.assert_told("table of call stacks filled up")


def test_too_many_gauges(plateau):
    seen = perform(plateau, ["name_many 300"])
    seen.assert_told("more custom heaps or gauges")
    assert (seen.values("gauge/g127"), seen.values("gauge/g128")) == ([127], [])


PYTHON = """
import ctypes, hashlib, multiprocessing, os, sqlite3, subprocess, threading, time
threads = [threading.Thread(target=sqlite3.connect, args=[":memory:"]) for _ in range(8)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
with multiprocessing.Pool(2) as pool:
    print(sum(pool.map(abs, range(1000))), subprocess.check_output(["echo", "child"]))
while not os.path.exists("seen"):
    time.sleep(0.01)
"""
NODE = """
const { Worker } = require("worker_threads");
let kept = [];
for (let i = 0; i < 3e5; i++)
    kept[i % 5000] = { text: "x".repeat(i % 99), data: Buffer.alloc(i % 999) };
new Worker("require('worker_threads').parentPort.postMessage(42)", { eval: true }).on("message",
    n => console.log(n, kept.length, String(require("child_process").execSync("echo child"))));
const waiting = setInterval(() => require("fs").existsSync("seen") && clearInterval(waiting), 10);
"""
JAVA = """
class Soak {
    static int dive(int depth) { return dive(depth + 1) + 1; }
    public static void main(String[] words) throws Exception {
        try { dive(0); } catch (StackOverflowError e) { System.out.println("deep"); }
        System.out.println(java.util.stream.IntStream.range(0, 2000000).parallel()
            .mapToObj(Integer::toString).mapToLong(String::length).sum());
        System.out.println(new ProcessBuilder("true").start().waitFor());
        System.gc();
        while (!new java.io.File("seen").exists())
            Thread.sleep(10);
    }
}
"""


@pytest.mark.parametrize("program, file, source", [
    pytest.param(sys.executable, "soak.py", PYTHON, id="python"),
    pytest.param("node", "soak.js", NODE, id="node"),
    pytest.param("java", "Soak.java", JAVA, id="java", marks=pytest.mark.long),
])
def test_runtime_prints_what_it_does_alone(plateau, program, file, source):
    (plateau.folder / file).write_text(source)
    run = plateau.start("run", "--interval", "20ms", "--format", "json", "--", "sh", "-c",
                        'exec "$@" >said 2>&1', "-", program, file)
    wait_until(lambda: plateau.query(
        "SELECT 1 FROM readings WHERE series = 'heap/malloc' AND value > 100000"), "its heap")
    (plateau.folder / "seen").touch()
    result = plateau.finish(run)
    alone = subprocess.check_output([program, file], cwd=plateau.folder, stderr=subprocess.STDOUT)
    assert result.json["run"]["end"] == "target-exited"
    assert (plateau.folder / "said").read_bytes() == alone
