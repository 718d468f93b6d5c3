"""plateau diff."""

from tests.support.planted import planted


def test_diff_gives_heaps_then_stacks(plateau):
    leaks = plateau(*planted("start-up steady realloc mmap-heap", cycles=60)).json["suspects"]
    diff = plateau("diff", "--format", "json", "cycle:10", "cycle:50").json
    assert [(heap["name"], heap["bytes"]) for heap in diff["heaps"]][:2] == [
        ("mmap", 20 << 16), ("malloc", 40 * 1200)]
    assert [(stack["frames"][0]["function"], stack["bytes"], stack["blocks"])
            for stack in diff["stacks"]] == [("mixer_grow_heap", 20 << 16, 20),
                                             ("append_history", 40000, 0),
                                             ("forget_session", 8000, 40)]
    assert {stack["id"] for stack in diff["stacks"]} <= {leak["id"] for leak in leaks}

    text = plateau("diff", "--heap", "malloc", "--top", 1).out
    assert "mmap" in text and "append_history" in text and "1 more" in text
    assert "mixer_grow_heap" not in text and "load_tables" not in text  # warm-up is left out
    assert "load_tables" in plateau("diff", "first", "last").out
    snapshots = plateau("diff", "--list", "--format", "json").json["snapshots"]
    assert (snapshots[0]["number"], snapshots[-1]["cycle"]) == (1, 60)

    plateau("diff", "boss", "last").assert_refused("boss", "--list")
    plateau("diff", "1", "999").assert_refused("999")
    plateau("diff", "first", "9h").assert_refused("9h")
    plateau("diff", "--heap", "actors").assert_refused("actors", "malloc")
    plateau("diff", "--format", "junit").assert_refused("JUnit")


def test_named_snapshots(plateau):
    script = plateau.folder / "boss.lua"
    script.write_text("""function cycle(n)
                           target.send("go")
                           target.expect("^done")
                           if n == 3 then snapshot("before") end
                           if n == 8 then snapshot("<after>") end
                         end""")
    plateau("run", "--scenario", script, "--cycles", 400, *planted("steady")[-3:])
    assert plateau("diff", "--format", "json", "before", "<after>").json["stacks"][0]["blocks"] == 5
    assert "<after>" not in plateau("diff", "--format", "html", "before", "<after>").out


def test_a_run_without_stacks_has_no_diff(plateau):
    plateau(*planted("steady", "--probe", "off", cycles=3))
    plateau("diff").assert_refused("--probe stacks")
