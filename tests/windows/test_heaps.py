"""The probe DLL: every heap of a process, with its bytes and its culprit."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.harness import ROOT, target
from tests.support.puppet import PUPPET, driven

BUILDS = {"dwarf": PUPPET, "pdb": target("pdb/puppet")}
RUNTIME = {"dwarf": "ucrtbase.dll", "pdb": "msvcrt.dll"}  # under Wine each has a heap of its own
CONDA = Path(os.environ.get("PLATEAU_WINDOWS_LIBRARIES", ROOT / "build/windows-libraries"), "conda")


def soak(plateau, order, *options, build="dwarf", **more):
    return plateau(*driven(order, "--cycles", 100, *options, command=[BUILDS[build]], **more))


def leaks(result):
    return [suspect for suspect in result.json["suspects"] if suspect["verdict"] == "leak"]


def callers(suspect):
    """The puppet's own frames, innermost first; an inlined one in brackets."""
    return [f"[{frame['function']}]" if frame["inlined"] else frame["function"]
            for frame in suspect["frames"] if "tests/targets/windows" in (frame["file"] or "")]


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("order, heap, rate, frames", [
    ("actors 16", None, 16000, ["[copy_name]", "spawn_actors", "obey", "main"]),
    ("trees 8", "middleware.dll", 40000, ["[new_branch]", "middleware_make_tree", "plant_forest"]),
    ("abandon-heap 50", "puppet.exe", 50000, ["open_level_heap", "abandon_level_heap"]),
    ("commit 131072", "VirtualAlloc", 131072, ["map_stream_buffer", "obey"]),
    ("plugin 24000", "late.dll", 24000, ["late_decode_frame", "use_plugin"]),
    ("child 16000", None, 16000, ["[touched]", "leak", "obey"]),
    ("fiber 3", None, 3000, ["[copy_name]", "spawn_actors", "with_alloca", "with_large_frame",
                             "run_job"]),
])
def test_leak_has_its_heap_bytes_and_culprit(plateau, build, order, heap, rate, frames):
    result = soak(plateau, order, build=build)
    [suspect] = leaks(result)
    assert (result.status, suspect["heap"]) == (1, heap or RUNTIME[build])
    assert suspect["rate_per_cycle"] == pytest.approx(rate, rel=0.02)
    series = result.series("heap/" + suspect["heap"])
    assert series["rate_per_cycle"] == pytest.approx(rate, rel=0.02)
    assert callers(suspect)[:len(frames)] == frames


@pytest.mark.parametrize("order", ["churn 4096", "cache 20", "swap-heap 50", "reload 24000"])
def test_healthy_program_is_bounded(plateau, order):
    result = soak(plateau, order)
    assert (result.status, result.json["verdict"], leaks(result)) == (0, "bounded", [])


def test_heap_of_a_dll_is_seen_from_before_main_also_without_stacks(plateau):
    result = soak(plateau, "trees 2", "--probe", "counts")
    assert (result.status, result.series("heap/middleware.dll")["last"]) == (1, 77777 + 100 * 10000)


def test_handle_leak(plateau):
    result = soak(plateau, "events 3")
    assert result.status == 1
    assert result.series("process/handles")["rate_per_cycle"] == pytest.approx(3, rel=0.02)
    [suspect] = leaks(result)
    assert (suspect["heap"], suspect["type"]) == ("handles", "event")
    assert callers(suspect)[0] == "open_fences"


def test_culprit_is_not_one_of_the_systems_dlls(plateau):
    assert [(s["function"], s["type"]) for s in leaks(soak(plateau, "keys 1"))] \
        == [("open_keys", "key")]


@pytest.mark.parametrize("order", ["abandon-heap 0", "file-view 0", "reserve 999999", "view 65536"])
def test_leak_that_is_in_no_heap(plateau, order):
    result = soak(plateau, order)
    assert result.status == 1
    assert result.series("process/mappings")["rate_per_cycle"] == pytest.approx(1, rel=0.02)


def test_view_that_outlives_its_handle(plateau):
    result = soak(plateau, "view 1048576", "--budget", "process/shared=3.5MiB")
    assert (result.json["run"]["end"], result.json["run"]["cycles"]) == ("budget", 4)


def test_what_a_process_held_is_read_after_its_crash(plateau):
    result = soak(plateau, "crash 20")
    assert (result.status, result.json["run"]["end"]) == (3, "crashed")
    assert "EXCEPTION_ACCESS_VIOLATION (0xC0000005)" in result.json["run"]["end_detail"]
    assert "crash_in at puppet.c" in plateau("report").out
    held = plateau("export", "--format", "folded").out.splitlines()
    assert [line.split()[-1] for line in held if "crash_in;spawn_actors" in line] == ["320000"]


def test_thread_is_still_seen_after_a_heap_raised_an_exception(plateau):
    result = soak(plateau, "trees 1", at_start=["exception"])
    assert result.series("heap/middleware.dll")["last"] == 77777 + 100 * 5000


def test_program_reports_its_own_allocator(plateau):
    result = soak(plateau, "pool 640")
    [suspect] = leaks(result)
    assert (suspect["heap"], suspect["function"]) == ("pool", "take_from_pool")
    assert [result.series(name)["last"] for name in ("heap/pool", "gauge/levels")] == [64000, 100]


def test_program_ends_its_own_cycles(plateau):
    result = plateau("run", "--format", "json", "--", PUPPET, "drive 100")
    assert (result.status, result.json["run"]["cycles"]) == (1, 100)
    assert leaks(result)[0]["rate_per_cycle"] == pytest.approx(4000, rel=0.02)


@pytest.mark.parametrize("language", ["/TC", "/TP"])
@pytest.mark.parametrize("order", [["windows.h", "pix3.h"], ["pix3.h", "windows.h"], ["plateau.h"]])
def test_headers_compile_in_microsofts_dialect(tmp_path, language, order):
    """Microsoft's headers are not here. This has their declarations of what plateau.h repeats."""
    (tmp_path / "windows.h").write_text("""
        #ifdef __cplusplus
        extern "C" {
        #endif
        typedef struct HINSTANCE__ { int unused; } *HMODULE;
        typedef __int64 (__stdcall *FARPROC)();
        __declspec(dllimport) HMODULE __stdcall GetModuleHandleW(const wchar_t *name);
        __declspec(dllimport) FARPROC __stdcall GetProcAddress(HMODULE module, const char *name);
        __declspec(dllimport) unsigned long __stdcall GetLastError(void);
        __declspec(dllimport) void __stdcall SetLastError(unsigned long code);
        #ifdef __cplusplus
        }
        #endif""")
    (tmp_path / "game.c").write_text("#include <stddef.h>\n" + "".join(
        f"#include <{name}>\n" for name in order) + "void load(void) { plateau_cycle(0); }\n")
    subprocess.run(["clang", "--driver-mode=cl", "/c", "/O2", "/W4", "/WX", "/DUSE_PIX", language,
                    "/clang:-ffreestanding", "/I.", f"/I{ROOT}/probes/include", "game.c"],
                   cwd=tmp_path, check=True)
    assert b"plateau_calls_1" in (tmp_path / "game.obj").read_bytes()


PYTHON = "import sys\nkept = []\nfor line in sys.stdin:\n" \
    "    level = [bytearray(2000) for _ in range(500)]\n" \
    "    kept += level[:int(line)]\n    print('done', flush=True)"
SQL = "CREATE TABLE IF NOT EXISTS t(x); INSERT INTO t VALUES (zeroblob(100000)); {}SELECT 'done';"


@pytest.mark.parametrize("keeps", [False, True])
@pytest.mark.parametrize("program", ["python", "sqlite3"])
def test_program_built_by_msvc_on_microsofts_runtime(plateau, program, keeps):
    line, command = {
        "python": (10 * keeps, [CONDA / "python.exe", "-c", PYTHON]),
        "sqlite3": (SQL.format("" if keeps else "DROP TABLE t; "),
                    [CONDA / "Library/bin/sqlite3.exe", "-batch"]),
    }[program]
    overrides = plateau.env["WINEDLLOVERRIDES"] + ";ucrtbase,vcruntime140=n,b"
    result = plateau("run", "--format", "json", "--cycles", 150, "--send", line,
                     "--expect", "^done", "--", *command,
                     env={**plateau.env, "WINEDLLOVERRIDES": overrides})
    assert (result.status, result.json["run"]["end"]) == (int(keeps), "completed")
    heap = result.series("heap/ProcessHeap")
    assert heap["verdict"] == ("leak" if keeps else "bounded")
    if keeps:
        rate = {"python": 20010, "sqlite3": 100000}[program]
        assert rate <= 1.001 * heap["rate_per_cycle"] < 1.15 * rate


def stress(plateau):
    result = plateau("run", "--format", "json", "--each", "work,work,exit", "--send", "{}",
                     "--expect", "^done", "--", target("stress"))
    assert result.json["run"]["end_detail"].startswith("the target exited with status 0")
    assert not [event for event in result.json["events"] if "probe" in event["text"]]
    rows = plateau.query("SELECT series, value FROM cycle_readings WHERE run_id = ? AND cycle = 2",
                         result.json["run"]["id"])
    assert [dict(rows)[f"heap/{name}"] for name in ("stress.exe", "late.dll", "VirtualAlloc")] \
        == [200, 0, 0]


def test_threads_heaps_and_dlls_at_once(plateau):
    stress(plateau)


@pytest.mark.long
def test_stress_200_times(plateau):
    for _ in range(200):
        stress(plateau)


def test_self_test(plateau):
    result = plateau("self-test")
    assert (result.status, result.out.count("passed")) == (0, 2), result
