"""The probe for another processor, under qemu-user. plateau itself reads it from this one."""

import mmap
import subprocess

import pytest

from tests.e2e.test_probe_heaps import FAMILY
from tests.support.actor import assert_changes, live_stacks, perform, soak
from tests.support.harness import BUILD, ROOT
from tests.support.planted import named

pytestmark = pytest.mark.long
FOLDER = BUILD / "aarch64"


@pytest.fixture(scope="module")
def actor():
    subprocess.run(["cmake", "-S", ROOT / "tests/cross", "-B", FOLDER, "-G", "Ninja",
                    "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
                    "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc", "-DPLATEAU_WERROR=ON",
                    "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++",
                    "-DCMAKE_BUILD_TYPE=RelWithDebInfo"], check=True)
    subprocess.run(["ninja", "-C", FOLDER, "plateau-probe", "actor", "actor_plugin"], check=True)
    return ["env", "-u", "LD_PRELOAD", "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E",
            f"LD_PRELOAD={FOLDER}/lib/plateau/libplateau-probe.so", FOLDER / "actors/actor"]


def test_malloc_family_and_operators(plateau, actor):
    steps = [*FAMILY, ("free_all", -sum(change for _, change in FAMILY)), ("use_glibc", 1008)]
    assert assert_changes(plateau, "heap/malloc", steps, command=actor).blind_spots == []


def test_mappings_and_thread_stacks(plateau, actor):
    seen = perform(plateau, ["map 10", "unmap_page 4", "thread 2", "end_threads", "join 0"],
                   command=actor)
    assert seen.changes("heap/mmap") == [10 * mmap.PAGESIZE, -mmap.PAGESIZE, 0, 0, 0]
    assert seen.changes("heap/stacks") == [0, 0, 2 << 20, 0, -2 << 20]


def test_plugin_that_binds_to_libc_first(plateau, actor):
    assert_changes(plateau, "heap/malloc", [("take_in_plugin 500", 500), ("give_in_plugin 700", 0)],
                   at_start=["load_deeply_bound 0"], command=actor)


def test_forked_child_counts_only_what_it_allocates(plateau, actor):
    steps = [("fork 5000", 5000), ("malloc 10", 10), ("kill_child", -5000)]
    assert_changes(plateau, "heap/malloc", steps, command=actor)


def test_stacks_of_every_shape(plateau, actor):
    perform(plateau, ["walk 20"], command=actor)
    by_size = {size // 20: stack for size, blocks, stack in live_stacks(plateau) if blocks == 20}
    for size, callers in {1001: ["middle", "left"], 1002: ["middle", "right"],
                          1003: ["with_alloca"], 1004: ["realigned"], 1005: ["with_large_frame"],
                          1006: ["recursive"] * 101}.items():
        assert by_size[size][:2 + len(callers)] == ["leaf", *callers, "act_walk"]


@pytest.mark.parametrize("act, heap, function", [("lose_every 1", "malloc", "rare"),
                                                 ("lose_stream", "fds", "act_lose_stream")])
def test_leak_is_named(plateau, actor, act, heap, function):
    suspects = named(soak(plateau, act, command=actor))
    assert [(each["heap"], each["function"]) for each in suspects] == [(heap, function)]


def test_stress(plateau, actor):
    seen = perform(plateau, ["stress 8"] * 2, at_start=["stress 4"], command=actor)
    assert seen.changes("heap/custom-3") == [4 * 8 * 10] * 2
