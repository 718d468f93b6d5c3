"""Frames get their names from the right build, or not at all."""

import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.harness import PLATEAU, ROOT, SERVERS, target, wait_until
from tests.support.planted import PLANTED, functions, named, planted
from tests.support.puppet import wait_for_cycles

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


def test_a_source_that_was_compiled_by_a_relative_path_is_quoted(plateau):
    build_own(plateau.folder)
    (plateau.folder / "out").mkdir()
    subprocess.run(["cc", "-g", "-o", "own", "../own.c"], cwd=plateau.folder / "out", check=True)
    plateau("run", "--cycles", 100, "--ready", "^ready", "--send", "go", "--expect", "^done",
            "--report", "page.html", "--", "out/own")
    assert "kept = malloc(100);" in (plateau.folder / "page.html").read_text()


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
    wait_for_cycles(plateau, 100)
    run.send_signal(signal.SIGINT)
    assert functions(plateau.finish(run)) == ["first"]


def test_a_run_that_has_not_stored_its_names_yet_is_read_with_them(plateau):
    plateau(*planted("steady", cycles=60))
    with closing(sqlite3.connect(plateau.db)) as db:
        db.executescript("DELETE FROM frames; UPDATE runs SET ending = 'running'")
    for command in (["report"], ["diff"], ["export", "--format", "folded"]):
        assert "forget_session" in plateau(*command).out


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


def test_a_debug_file_of_another_build_is_called_that(plateau):
    program = plateau.folder / "game"
    objcopy("--strip-all", PLANTED, program)
    plateau(*planted("steady", program=program, cycles=60))
    objcopy("--only-keep-debug", target("puppet"), plateau.folder / "nightly.sym")
    report = " ".join(plateau("report", "--debug-dir", "nightly.sym").out.split())
    assert "nightly.sym belongs to another build of game" in report


def test_the_debug_package_of_a_system_library_is_named(plateau):
    plateau(*planted("plugin", cycles=30))
    hints = plateau.query("SELECT hint FROM modules WHERE path LIKE '%/libstdc++%'")
    assert "Install libstdc++6-dbgsym" in hints[0][0]


def test_rust_names_are_demangled(plateau):
    """The two manglings of Rust, on functions that a C compiler can build."""
    names = {"first": "_RNvNtCs1234_4game5world11spawn_actor",
             "second": "_ZN4game6replay13Log$LT$u8$GT$6record17h0123456789abcdefE"}
    (plateau.folder / "own.c").write_text(r"""#include <stdio.h>
        #include <stdlib.h>
        void first(void) { malloc(100); }
        void second(void) { malloc(10); }
        int main(void) {
            char line[99];
            for (puts("ready"); fflush(stdout), fgets(line, 99, stdin); puts("done"))
                first(), second();
        }""")
    subprocess.run(["cc", "-w", "-fno-builtin", "-o", "own", "own.c"], cwd=plateau.folder,
                   check=True)
    objcopy(*(f"--redefine-sym={old}={new}" for old, new in names.items()), plateau.folder / "own")
    result = plateau(*planted("", program=plateau.folder / "own", cycles=60))
    assert functions(result) == ["game::world::spawn_actor", "game::replay::Log<u8>::record"]


# The server listens on every address, so both run in a network that has only loopback.
WITH_DEBUGINFOD = """
    "$0" -vvv -p 8002 -d :memory: -F served > server.log 2>&1 &
    for event in 'started http server' 'recorded buildid'; do
        until grep -qs "$event" server.log; do kill -0 $! || exit 9; sleep 0.02; done
    done
    "$@"
"""


def test_symbols_come_from_debuginfod(plateau):
    program, served = plateau.folder / "game", plateau.folder / "served"
    served.mkdir()
    objcopy("--strip-all", PLANTED, program)
    objcopy("--only-keep-debug", PLANTED, served / "game.debug")
    plateau.env |= {"DEBUGINFOD_URLS": "http://127.0.0.1:8002", "no_proxy": "127.0.0.1",
                    "DEBUGINFOD_CACHE_PATH": str(plateau.folder / "cache")}
    run = plateau.spawn("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--unshare-pid",
                        "--proc", "/proc", "--die-with-parent", "sh", "-c", WITH_DEBUGINFOD,
                        SERVERS / "usr/bin/debuginfod", PLATEAU,
                        *planted("steady", program=program, cycles=60),
                        stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    frame = named(plateau.finish(run))[0]["frames"][0]
    assert (frame["function"], frame["file"].endswith("leaks.c")) == ("forget_session", True)
