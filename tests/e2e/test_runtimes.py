"""Garbage-collected programs on their real runtimes: the live heap decides, the script's line is
named, and without the live heap there is no confident verdict."""

import os
import shutil
import subprocess

import pytest

from tests.support.harness import BUILD, ROOT, SERVERS, target

SCRIPTS = ROOT / "tests/targets/runtimes"
PYTHON = "/usr/bin/python3"
LUAS = ["lua5.1", "lua5.2", "lua5.3", "lua5.4"]


def soak(plateau, *command, cycles=100, options=("--min-growth", "200KiB")):
    return plateau("run", "--format", "json", "--cycles", cycles, "--ready", "ready",
                   "--send", "load", "--expect", "done", *options, "--", *command)


def assert_bounded(result, heap):
    assert result.status == 0, result.json["headline"]
    assert result.series(heap)["verdict"] == "bounded"
    assert [series["name"] for series in result.json["series"]
            if series["name"] in ("heap/malloc", "heap/mmap")
            and series["verdict"] == "bounded" and series["last"] > series["ceiling"]] == []
    assert not [frame for suspect in result.json["suspects"] for frame in suspect["frames"][:1]
                if "plateau-agent" in (frame["module"] or "")]


def assert_leaks(result, heap, bytes_per_cycle):
    assert result.status == 1, result.json["headline"]
    assert result.series(heap)["rate_per_cycle"] == pytest.approx(bytes_per_cycle, rel=0.25)


def assert_named(result, heap, function, script):
    """The script marks its line."""
    suspect = result.json["suspects"][0]
    assert (suspect["heap"], suspect["function"]) == (heap, function)
    frame = next(frame for frame in suspect["frames"] if frame["function"] == function)
    assert frame["file"].endswith(script)
    assert (SCRIPTS / script).read_text().splitlines()[frame["line"] - 1].endswith(" leaks")


def notes(result):
    return " ".join(event["text"] for event in result.json["events"])


def check_python(plateau, python):
    assert_bounded(soak(plateau, python, SCRIPTS / "levels.py", "ok"), "heap/python")
    for mode in ("leak", "thread", "burst"):
        result = soak(plateau, python, SCRIPTS / "levels.py", mode)
        assert_leaks(result, "heap/python", 4060)
        assert_named(result, "python", "remember", "levels.py")
    result = soak(plateau, python, SCRIPTS / "levels.py", "kept")
    assert_named(result, "python", "audit", "levels.py")
    assert result.json["suspects"][0]["rate_per_cycle"] == pytest.approx(20 * 440, rel=0.25)


def test_python(plateau):
    check_python(plateau, PYTHON)


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba, for conda-forge")
@pytest.mark.parametrize("version", ["3.12", "3.13", "3.14"])
def test_newer_python(plateau, version):
    prefix = SERVERS / f"python-{version}"
    if not prefix.exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge",
                        f"python={version}"], check=True)
    check_python(plateau, prefix / "bin/python3")


def test_native_leak_beside_python(plateau):
    result = soak(plateau, PYTHON, SCRIPTS / "levels.py", "native")
    assert_leaks(result, "heap/malloc", 20000)
    assert result.series("heap/python")["verdict"] == "bounded"


def test_held_growth_under_the_floor_is_undecided(plateau):
    result = soak(plateau, PYTHON, SCRIPTS / "levels.py", "leak", options=())
    assert (result.status, result.series("heap/python")["rule"]) == (4, "held")


def test_even_growth_is_no_warm_up_however_slow(plateau):
    result = soak(plateau, PYTHON, SCRIPTS / "levels.py", "slow")
    assert (result.status, result.series("heap/python")["rule"]) == (4, "held")


def test_luajit_is_read_while_it_runs_compiled_code_alone(plateau):
    result = soak(plateau, "luajit", SCRIPTS / "levels.lua", "compiled", cycles=400,
                  options=("--min-growth", "0"))
    assert_leaks(result, "heap/lua", 210)
    assert "was not seen" not in notes(result)


@pytest.mark.parametrize("lua", [*LUAS, "luajit"])
def test_lua(plateau, lua):
    assert_bounded(soak(plateau, lua, SCRIPTS / "levels.lua", "ok"), "heap/lua")
    result = soak(plateau, lua, SCRIPTS / "levels.lua", "leak")
    assert_leaks(result, "heap/lua", 25 * (150 if lua == "luajit" else 210))
    if lua != "luajit":
        assert_named(result, "lua", "remember", "levels.lua")


def test_lua_names_a_leak_that_follows_a_burst(plateau):
    result = soak(plateau, "lua5.4", SCRIPTS / "levels.lua", "burst")
    assert_named(result, "lua", "remember", "levels.lua")
    assert result.json["suspects"][0]["verdict"] == "leak"


@pytest.mark.parametrize("lua", ["lua5.1", "lua5.4"])
def test_a_stopped_collector_is_not_made_up_for(plateau, lua):
    assert soak(plateau, lua, SCRIPTS / "levels.lua", "stopped").status == 1


def test_lua_as_a_shared_library(plateau):
    result = soak(plateau, target("lua_host"), SCRIPTS / "levels.lua", "leak")
    assert_named(result, "lua", "remember", "levels.lua")


def test_lua_that_is_linked_in(plateau):
    run = ("run", "--format", "json", "--cycles", 300, "--", target("lua_engine"))
    assert_bounded(plateau(*run), "heap/lua")
    result = plateau(*run, "--leak")
    assert (result.status, result.json["suspects"][0]["function"]) == (1, "subscribe")


def test_node(plateau):
    assert_bounded(soak(plateau, "node", SCRIPTS / "levels.cjs", "ok"), "heap/v8")
    result = soak(plateau, "node", SCRIPTS / "levels.cjs", "leak")
    assert_leaks(result, "heap/v8", 16000)
    assert_named(result, "v8", "remember", "levels.cjs")
    assert result.json["suspects"][0]["rate_per_cycle"] == pytest.approx(16000, rel=0.25)


@pytest.mark.long
def test_node_worker(plateau):
    result = soak(plateau, "node", SCRIPTS / "levels.cjs", "worker")
    assert_named(result, "v8", "remember", "levels.cjs")


@pytest.mark.long
def test_node_worker_that_takes_no_request_is_unseen(plateau):
    result = soak(plateau, "node", SCRIPTS / "levels.cjs", "blocked", cycles=300)
    assert result.status == 4
    assert "some of its workers" in notes(result)


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    subprocess.run([SERVERS / "usr/lib/go-1.19/bin/go", "build", "-ldflags=-s -w", "-o", folder,
                    SCRIPTS / "levels.go"], check=True,
                   env={"GOCACHE": str(folder / "cache"), "GOPATH": str(folder)})
    return folder / "levels"


def test_go_without_symbols(plateau, go_program):
    assert_bounded(soak(plateau, go_program, "ok"), "heap/go")
    assert_leaks(soak(plateau, go_program, "leak"), "heap/go", 16384)

    assert_leaks(soak(plateau, go_program, "mapped"), "process/private", 16384)

    result = soak(plateau, go_program, "leak", options=("--runtimes", "off"))
    assert result.status == 4
    assert result.series("process/private")["rule"] in ("collector-sizing", "heap-unseen")
    assert "runs on Go, whose live heap was not seen" in notes(result)


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    path = f"{folder}:{SERVERS}/usr/share/java/*"
    methods = (f"int m{i}(int a) {{ {'a = a * 31 + 7; ' * 1000} return a; }}" for i in range(50))
    (folder / "Large.java").write_text(f"class Large {{ {' '.join(methods)} }}")
    subprocess.run(["javac", "-nowarn", "-cp", path, "-d", folder, SCRIPTS / "Levels.java",
                    folder / "Large.java"], check=True)
    return ["java", "-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch", "-Xcheck:jni", "-cp", path,
            "-Dtomcat.util.buf.StringCache.byte.enabled=true", "Levels"]


@pytest.mark.long
def test_jvm_names_a_leak_that_follows_a_burst(plateau, java):
    result = soak(plateau, *java, "burst", cycles=200)
    assert_named(result, "jvm", "Levels.remember", "Levels.java")
    assert result.json["suspects"][0]["verdict"] == "leak"


@pytest.mark.long
def test_jvm_with_a_heap_that_is_resident_from_the_start(plateau, java):
    assert_bounded(soak(plateau, *java, "ok"), "heap/jvm")
    result = soak(plateau, *java, "leak")
    assert_leaks(result, "heap/jvm", 16000)
    assert_named(result, "jvm", "Levels.remember", "Levels.java")
    assert result.json["suspects"][0]["type"] == "long[]"
    assert result.json["suspects"][0]["holders"][0]["path"] == "Levels$Journal.history"
    assert result.json["suspects"][0]["rate_per_cycle"] == pytest.approx(16000, rel=0.25)

    assert_leaks(soak(plateau, *java, "native"), "heap/malloc", 20000)
    assert soak(plateau, *java, "leak", options=("--runtimes", "off")).status == 4


@pytest.mark.long
def test_forced_collections_leave_the_jvm_its_heap(plateau, java):
    shrinkable = ("-XX:+UseG1GC", "-XX:MinHeapSize=8m")
    result = soak(plateau, *java[:-1], *shrinkable, java[-1], "ok", cycles=20)
    assert result.series("heap/jvm")["samples"] > 5
    assert result.json["run"]["last_output"].split()[-1] == "64"


@pytest.mark.long
def test_tomcats_cache_passes_and_hides_no_leak(plateau, java):
    assert_bounded(soak(plateau, *java, "cache"), "heap/jvm")
    assert_leaks(soak(plateau, *java, "shared"), "heap/jvm", 30 * 148)


@pytest.mark.long
def test_small_objects_that_keep_much_of_the_runtimes_memory(plateau, java):
    assert soak(plateau, *java, "classes").status == 1


def test_runtime_that_cannot_be_read_never_passes(plateau):
    script = "$stdout.sync = true; puts 'ready'; puts 'done' while gets"
    result = soak(plateau, "ruby", "--disable-gems", "-e", script)
    assert (result.status, result.series("process/private")["rule"]) == (4, "heap-unseen")
    assert "runs on Ruby, whose live heap was not seen" in notes(result)


@pytest.mark.parametrize("mode", ["auto", "collect"])
def test_watched_process_collects_only_on_request(plateau, mode):
    script = ("setmetatable({}, { __gc = function() io.stderr:write('collected') end }) "
              "collectgarbage('setpause', 1000) collectgarbage() "
              "setmetatable({}, { __gc = function() io.stderr:write(' again') end }) "
              "print('ready') io.stdout:flush() "
              "for _ in io.lines() do local _ = {} print('done') io.stdout:flush() end os.exit()")
    libraries = [BUILD / f"lib/plateau/libplateau-{name}.so" for name in ("probe", "agent")]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    lua = plateau.spawn("lua5.4", "-e", script, **pipes,
                        env={**os.environ, "LD_PRELOAD": ":".join(map(str, libraries))})
    lua.stdout.readline()
    plateau("watch", "--runtimes", mode, "--duration", "0.3s", "--interval", "50ms", lua.pid)
    _, errors = lua.communicate(b"\n")
    assert errors == (b"collected again" if mode == "collect" else b"collected")


@pytest.mark.parametrize("variable, value, command, shown", [
    ("NODE_OPTIONS", "--title=mine",
     ["node", "-p", "[process.title, process.env.NODE_OPTIONS, typeof gc].join()"],
     "mine,--title=mine,undefined"),
    ("LUA_INIT", "mine = 1", ["lua5.4", "-e", "print(mine .. os.getenv('LUA_INIT'))"],
     "1mine = 1"),
    ("PYTHONMALLOC", "debug", [PYTHON, "-c", "print(len(str(list(range(9)))))"], "27"),
])
def test_the_users_settings_and_output_are_unchanged(variable, value, command, shown):
    agent = str(BUILD / "lib/plateau/libplateau-agent.so")
    ran = subprocess.run(command, env={**os.environ, variable: value, "LD_PRELOAD": agent},
                         capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, shown + "\n", "")


def test_node_options_in_an_env_file_still_apply(tmp_path):
    (tmp_path / "env").write_text("NODE_OPTIONS=--title=mine\n")
    command = ["node", "--env-file", tmp_path / "env", "-p", "process.title"]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("this Node has no --env-file")
    agent = str(BUILD / "lib/plateau/libplateau-agent.so")
    assert subprocess.check_output(command, env={**os.environ, "LD_PRELOAD": agent}) == b"mine\n"
