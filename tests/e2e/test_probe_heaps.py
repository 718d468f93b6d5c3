"""The probe counts each built-in heap to the byte."""

import mmap

import pytest

from tests.support.actor import (ALLOCATORS, MIB, PORTABLE_PROBE, PROBE, SETTLE, Outsider,
                                 actor_over, assert_changes, live_stacks, perform)

PAGE = mmap.PAGESIZE
FAMILY = [
    ("malloc 0", 1), ("malloc 1", 1), ("malloc 1000", 1000), ("realloc 50001", 49001),
    ("realloc 7", -49994), ("reallocarray 11", 48), ("realloc_nothing 33", 33), ("calloc 101", 303),
    ("memalign 77", 77), ("aligned_alloc 128", 128), ("posix_memalign 5", 5), ("valloc 99", 99),
    ("strdup", 10), ("malloc 3000001", 3000001), (f"malloc {100 * MIB}", 100 * MIB), ("fail", 0),
    ("tiny 100", 100 * (1 + sum(range(50)))), ("new_all_forms", 12 * 256),
    ("delete_all_forms", -12 * 256),
]


@pytest.mark.parametrize("allocator, probe", [*((name, "stacks") for name in ALLOCATORS),
                                              ("glibc", "counts"), ("jemalloc", "counts")])
def test_malloc_family_and_operators(plateau, allocator, probe):
    steps = FAMILY + [("pvalloc 10", 10)] * (allocator != "jemalloc")  # which has none
    steps.append(("free_all", -sum(change for _, change in steps)))
    seen = assert_changes(plateau, "heap/malloc", steps, "--probe", probe,
                          command=actor_over(allocator))
    assert set(seen.changes("heap/mmap")) == {0}  # what the allocator maps is not the program's
    assert seen.blind_spots == []


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_allocators_own_entry_points(plateau, allocator):
    act = f"use_{allocator}"
    seen = assert_changes(plateau, "heap/malloc", [(act, 1008)] * 3, at_start=[act],
                          command=actor_over(allocator))
    assert sum(size for size, _, stack in live_stacks(plateau) if stack[0] == f"act_{act}") == 4032
    assert seen.blind_spots == []


@pytest.mark.parametrize("at_once", [0, 1])
def test_plugin_that_binds_to_libc_first(plateau, at_once):
    steps = [("take_in_plugin 500", 500), ("give_in_plugin 700", 0), (f"map_in_plugin {PAGE}", 0)]
    seen = assert_changes(plateau, "heap/malloc", steps, at_start=[f"load_deeply_bound {at_once}"])
    assert seen.changes("heap/mmap") == [0, 0, PAGE]


def test_look_ups_give_what_they_would_alone(plateau):
    perform(plateau, ["find_no_other_library", "look_past_a_plugin"])


def test_allocations_and_frees_are_counted_one_by_one(plateau):
    idle = perform(plateau, []).heap("malloc")
    busy = perform(plateau, ["tiny 2", "realloc 5", "fail", "free_all", "new_all_forms",
                             "delete_all_forms", "malloc 9"]).heap("malloc")
    gained = {key: busy[key] - idle[key] for key in ("allocations", "frees", "blocks", "bytes")}
    assert gained == {"allocations": 114, "frees": 113, "blocks": 1, "bytes": 9}


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc", "tcmalloc_minimal"])
def test_operator_new_fails_as_it_would_alone(plateau, allocator):
    """Not over mimalloc, whose own operator new ends the program."""
    assert_changes(plateau, "heap/malloc", [("fail_to_new", 0), ("malloc 5", 5)],
                   at_start=["fail_to_new"], command=actor_over(allocator))


def test_counts_alone_keep_no_stacks(plateau):
    seen = perform(plateau, ["malloc 10", *SETTLE], "--probe", "counts")
    assert plateau.query("SELECT count(*) FROM stacks") == [(0,)]
    assert seen.result.json["suspects"] == []
    assert seen.values("ledger/malloc")


@pytest.mark.parametrize("allocator", ["glibc", "tcmalloc_minimal"])  # which has hooks of its own
def test_mappings(plateau, allocator):
    pages = [("map 10", 10), ("unmap_page 4", -1), ("unmap_page 4", 0), ("unmap_page 9", -1),
             ("fail_to_map", 0), ("map_over_first 6", 1), ("map_file_over_first 2", -2),
             ("unmap_first 9", -7), ("map 8", 8), ("remap_from_8 5000", 4992),
             ("unmap_first 5000", -5000), ("map 8", 8), ("remap_from_8 3", -5), ("sbrk 3", 3),
             ("sbrk -1", -1)]
    assert_changes(plateau, "heap/mmap", [(act, count * PAGE) for act, count in pages],
                   command=actor_over(allocator))
    assert sorted((size // PAGE, stack[0]) for size, _, stack in live_stacks(plateau, "mmap")) == \
        [(2, "act_sbrk"), (3, "act_remap_from_8")]


def test_reserved_address_space_is_live_only_while_it_is_committed(plateau):
    pages = [("reserve 100000", 0), ("commit_first 10", 10), ("commit_first 12", 2),
             ("decommit_page 3", -1), ("decommit_page 50", 0), ("commit_first 12", 1),
             ("map_over_first 20", 8), ("unmap_first 100000", -20), ("reserve_tib_writable 8", 0)]
    assert_changes(plateau, "heap/mmap", [(act, count * PAGE) for act, count in pages])


def test_thread_stack_is_held_until_its_thread_has_ended_and_been_let_go(plateau):
    mib = [("thread 1", 1), ("thread 2", 2), ("thread 4", 4), ("thread 8", 8), ("thread 3", 3),
           ("detached_thread 16", 16), ("detach 0", 0), ("try_join 1", 0), ("end_threads", -17),
           ("try_join 1", -2), ("join 2", -4), ("detach 3", -8)]
    assert_changes(plateau, "heap/stacks", [(act, size * MIB) for act, size in mib])
    (size, blocks, stack), = live_stacks(plateau, "stacks")
    assert (size, blocks, "act_thread" in stack) == (3 * MIB, 1, True)


def test_library_is_charged_for_what_it_asks_of_the_runtime(plateau):
    seen = perform(plateau, ["leak_in_plugin 50000", "unload_plugin", "malloc 3000", "map 2",
                             *SETTLE], at_start=["load_plugin"])
    assert seen.values("library/libactor_plugin.so")[-1] == 50000
    totals = [series["last"] for series in seen.result.json["series"]
              if series["name"].startswith("library/")]
    assert sum(totals) == seen.values("heap/malloc")[-1] + 2 * PAGE
    assert 3000 + 2 * PAGE <= seen.values("library/actor")[-1] < 50000


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc"])
def test_ledger_explains_private_memory(plateau, allocator):
    acts = ["touch_malloc 16", "free_every_other", "touch_half_a_mapping 6", "touch_static",
            "touch_stack", "touch_unseen 5"]
    seen = perform(plateau, SETTLE, at_start=acts, command=actor_over(allocator))
    lines = {name: seen.values(f"ledger/{name}")[-1] / MIB
             for name in ("malloc", "slack", "mmap", "static", "stacks", "unexplained")}
    assert sum(lines.values()) == pytest.approx(seen.values("process/private")[-1] / MIB, abs=0.2)
    slack = lines.pop("slack")
    assert lines == pytest.approx(
        {"malloc": 8, "mmap": 6, "static": 4, "stacks": 2, "unexplained": 5}, abs=0.6)
    assert allocator != "glibc" or slack == pytest.approx(8, abs=0.6)


def test_own_memory_is_kept_out_of_the_process_series(plateau):
    """The probe takes over 10 MiB for these blocks and stacks."""
    acts = ["branch 15", "touch_malloc 32"]
    without, probed = (perform(plateau, SETTLE, "--probe", probe, at_start=acts).result
                       for probe in ("off", "stacks"))
    for name, margin in (("private", MIB / 4), ("shared", 0), ("fds", 0), ("threads", 0)):
        assert probed.series(f"process/{name}")["last"] == \
            pytest.approx(without.series(f"process/{name}")["last"], abs=margin), name


@pytest.mark.parametrize("probe", [PROBE, PORTABLE_PROBE], ids=["default", "portable"])
def test_stacks_of_every_shape(plateau, probe):
    rounds = 20
    actor = Outsider(plateau, f"walk {rounds}", "new_all_forms", probe=probe)
    plateau("watch", "--cycles", 1, *actor.cycle_options("rest"), actor.pid)
    stacks = live_stacks(plateau)
    by_size = {size // blocks: stack for size, blocks, stack in stacks if blocks == rounds}
    outer = ["act_walk", "stage_perform", "main"]
    for size, inner in {1001: ["middle", "left", *outer], 1002: ["middle", "right", *outer],
                        1003: ["with_alloca", *outer], 1004: ["realigned", *outer],
                        1005: ["with_large_frame", *outer], 1006: ["recursive"] * 101 + outer,
                        1007: ["comparing"], 1008: ["handler"], 1009: ["coroutine"]}.items():
        assert by_size[size][:1 + len(inner)] == ["leaf", *inner]
    assert "act_walk" in by_size[1007]
    assert [stack[0] for size, _, stack in stacks if size == 256] == ["act_new_all_forms"] * 12
