"""Frames get their names from the right build, or not at all."""

import shutil
import signal
import subprocess

import pytest

from tests.support.harness import ROOT, target, wait_until
from tests.support.planted import PLANTED, functions, named, planted

SOURCES = ROOT / "tests/targets/stacks"


def line_of(file, text):
    lines = (SOURCES / file).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def objcopy(*words):
    subprocess.run(["objcopy", *words], check=True)


def build_own(folder, *flags):
    """A program that leaks in first(), and calls second() when it finds a file named go."""
    (folder / "own.c").write_text(r"""#include <stdio.h>
        #include <stdlib.h>
        void *volatile kept;
        static inline __attribute__((always_inline)) void first(void) { kept = malloc(100); }
        __attribute__((noinline)) void second(void) { kept = malloc(1000); }
        int main(void) {
            char line[99];
            for (puts("ready"); fflush(stdout), fgets(line, 99, stdin); puts("done")) {
                first();
                if (remove("go") == 0) second();
            }
        }""")
    subprocess.run(["cc", "-O1", "-g", *flags, "-o", "own", "own.c"], cwd=folder, check=True)
    return folder / "own"


def test_inlined_function_is_a_frame_of_its_own(plateau):
    frames = named(plateau(*planted("inlined", cycles=60)))[0]["frames"]
    assert [(frame["function"], frame["inlined"], frame["line"], frame["module"])
            for frame in frames[:2]] == [
        ("make_label", True, line_of("leaks.c", "malloc(80)"), "planted"),
        ("build_menu", False, line_of("leaks.c", "make_label();"), "planted")]
    assert frames[0]["file"].endswith("stacks/leaks.c")


def test_unloaded_plugin_is_named_past_the_standard_library(plateau):
    result = plateau(*planted("plugin"))
    assert (result.status, set(functions(result))) == (1, {"effects::Reverb::prepare(int)"})
    assert sum(leak["rate_per_cycle"] for leak in named(result)) == pytest.approx(1024 + 24, 0.01)
    assert {leak["frames"][0]["module"] for leak in named(result)} == {"libplanted_plugin.so"}


def test_stripped_program_gets_its_names_later(plateau):
    stripped, debug = plateau.folder / "game", plateau.folder / "debug/deep"
    debug.mkdir(parents=True)
    objcopy("--strip-all", PLANTED, stripped)
    result = plateau(*planted("steady", program=stripped, cycles=60))
    assert result.status == 1 and functions(result)[0].startswith("game+0x")
    assert "--debug-dir" in plateau("report").out

    objcopy("--only-keep-debug", target("puppet"), debug / "game.debug")
    (debug / "cut.debug").write_bytes(PLANTED.read_bytes()[:3000])
    refused = plateau("report", "--debug-dir", debug.parent)
    assert "another build" in " ".join(refused.out.split()) and "game+0x" in refused.out

    objcopy("--only-keep-debug", "--compress-debug-sections", PLANTED, debug / "any-name")
    stripped.unlink()
    assert "forget_session" in plateau("report", "--debug-dir", debug.parent).out
    assert functions(plateau("report", "--format", "json")) == ["forget_session"]
    plateau("report", "--debug-dir", "nosuch").assert_refused("nosuch")


def test_a_rebuilt_program_is_not_misread(plateau):
    program = plateau.folder / "game"
    objcopy("--strip-all", PLANTED, program)
    plateau(*planted("steady", program=program, cycles=60))
    shutil.copy(target("puppet"), program)
    result = plateau("report", "--debug-dir", plateau.folder, "--format", "json")
    assert functions(result)[0].startswith("game+0x")


def test_names_survive_a_rebuild_during_the_run(plateau):
    program = build_own(plateau.folder)
    run = plateau.start(*planted("", "--hold", "1ms", program=program, cycles=None))
    wait_until(lambda: plateau.query("SELECT 1 FROM frames WHERE function = 'first'"))
    program.unlink()
    shutil.copy(PLANTED, program)
    (plateau.folder / "go").touch()
    wait_until(lambda: plateau.query("SELECT 1 FROM frames WHERE function = 'second'"))
    run.send_signal(signal.SIGINT)
    assert functions(plateau.finish(run)) == ["first"]


@pytest.mark.parametrize("flags", ["-gdwarf-4 -no-pie", "-gsplit-dwarf", "-flto",
                                   "-Wl,--build-id=none"])
def test_other_ways_to_build(plateau, flags):
    program = build_own(plateau.folder, *flags.split())
    if "build-id" in flags:  # then the link's checksum tells the build
        objcopy("--only-keep-debug", program, plateau.folder / "own.dbg")
        objcopy("--strip-all", f"--add-gnu-debuglink={plateau.folder / 'own.dbg'}", program)
    frames = named(plateau(*planted("", program=program, cycles=60)))[0]["frames"]
    assert [(frame["function"], frame["line"]) for frame in frames[:2]] == [
        ("first", 4), ("main", 9)]
