"""The config file, as `daemon --check` and `run --config` read it."""

import json
import os
import re
import shutil
import subprocess

import jsonschema
import pytest

from tests.support.daemon import write_config, zone_where_it_is
from tests.support.harness import ROOT
from tests.support.puppet import PUPPET, start_outside

SCHEMA = json.loads((ROOT / "docs/config.schema.json").read_text())
GOOD = {"name": "a", "command": ["cat"]}


def check(plateau):
    return plateau("daemon", "--config", "plateau.json", "--check")


def test_the_published_schema_is_the_programs(plateau):
    assert plateau("daemon", "--schema").json == SCHEMA, "run: plateau daemon --schema"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"sessions": [{**GOOD, "comand": "cat"}]}, SCHEMA)


@pytest.mark.parametrize("text", [
    (ROOT / "config/dist/examples/plateau.json").read_text(),
    re.findall(r"```json\n(.*?)```", (ROOT / "docs/daemon.md").read_text(), re.DOTALL)[0],
], ids=["example", "manual"])
def test_the_examples_are_valid(plateau, text):
    config = json.loads(text)
    jsonschema.validate(config, SCHEMA)
    config["sessions"][0]["command"][0] = PUPPET
    write_config(plateau, config)
    plateau.env.update(SLACK_WEBHOOK="http://127.0.0.1:9/", TZ=zone_where_it_is("12:00:00"))
    assert re.fullmatch(r"arena: runs from \S+ 22:00 until \S+ 07:30 at the latest\n"
                        r"lobby: watches around the clock\n", check(plateau).out)
    assert not plateau.db.exists()


@pytest.mark.parametrize("config, words", [
    ({"sesions": []}, ['"sesions"', 'did you mean "sessions"']),
    ({}, ['needs "sessions"']),
    ({"sessions": [{**GOOD, "alert_url": "x"}]}, ['session "a"', 'did you mean "alert-url"']),
    ({"sessions": [{**GOOD, "db": "x"}]}, ["belongs at the top"]),
    ({"sessions": [GOOD, GOOD]}, ["same name"]),
    ({"sessions": [GOOD, {"command": "cat"}]}, ["session 2", '"name"']),
    ({"sessions": [{"name": "a"}]}, ['needs a "command"']),
    ({"sessions": [{**GOOD, "process": "cat"}]}, ["either launches"]),
    ({"sessions": [{**GOOD, "start": "25:00"}]}, ['"start"', "25:00"]),
    ({"sessions": [{**GOOD, "start": "22:00", "days": "mon-fry"}]}, ['"days"', "mon-fry"]),
    ({"sessions": [{**GOOD, "days": "mon"}]}, ['needs "start"']),
    ({"sessions": [{**GOOD, "restart": "yes"}]}, ['"restart"', "true or false"]),
    ({"sessions": [{**GOOD, "budget": {"private": "1G"}}]}, ['"budget"', "not a series"]),
    ({"sessions": [{**GOOD, "command": ["./absent"]}]}, ['session "a"', "absent"]),
    ({"sessions": [{**GOOD, "scenario": "absent.lua"}]}, ["absent.lua"]),
    ({"report": "r.html", "sessions": [GOOD, {**GOOD, "name": "b"}]}, ['"a" writes']),
    ({"listen": "0.0.0.0:9464", "sessions": [GOOD]}, ["listen-token"]),
    ({"sessions": [{**GOOD, "name": str(n)} for n in range(1001)]}, ["limit is 1000"]),
])
def test_a_mistake_is_named(plateau, config, words):
    write_config(plateau, config)
    check(plateau).assert_refused("plateau.json", *words)


@pytest.mark.parametrize("text, words", [
    (b'{\n"db": "a",\n}', ["line 3", "comma"]),
    (b'{\n// nightly\n}', ["line 2", "no comments"]),
    (b'{"db": "a", "db": "b"}', ["duplicate", "db"]),
    (b'{"db": "Gr\xf6\xdfe"}', ["UTF-8"]),
    ('{"db": "a"}'.encode("utf-16-le"), ["UTF-8"]),
    ('{\n"db": "a",\n}'.encode("utf-16"), ["line 3", "comma"]),
    (b"[]", ["object"]),
    (b"", ["line 1"]),
])
def test_bad_syntax_is_located(plateau, text, words):
    (plateau.folder / "plateau.json").write_bytes(text)
    check(plateau).assert_refused("plateau.json", *words)


def test_run_takes_a_session_with_its_defaults_and_flags_win(plateau):
    folder = plateau.folder / "elsewhere"
    folder.mkdir()
    shutil.copy(PUPPET, folder / "game")
    config = {"db": "soak.db", "cycles": 50, "each": ["x", "y"], "probe": "off", "format": "json",
              "ready": "^ready", "send": "churn 1", "expect": "^done", "hold": "1h",
              "budget": {"process/fds": 500}, "sessions": [
                  {"name": "other", "process": "other"},
                  {"name": "arena", "command": ["./game"], "hold": None, "each": "town",
                   "budget": {"process/threads": 7}}]}
    (folder / "c.json").write_text("\ufeff" + json.dumps(config, indent=1), newline="\r\n")
    words = ["run", "--config", "elsewhere/c.json"]
    plateau(*words).assert_refused("--name", "other, arena")
    plateau(*words, "--name", "other").assert_refused("plateau watch")
    run = plateau(*words, "--name", "arena", "--cycles", 4, "--each", "swamp,keep").json["run"]
    assert (run["name"], run["cycles"]) == ("arena", 4)
    plateau.db = folder / "soak.db"
    assert plateau.query("SELECT DISTINCT level FROM cycles ORDER BY 1") == [("keep",), ("swamp",)]
    assert dict(plateau.query("SELECT series, value FROM bounds")) == {
        "process/fds": 500, "process/threads": 7}


def test_watch_finds_its_process_through_the_config(plateau):
    write_config(plateau, {"pid-file": "game.pid", "duration": "100ms", "format": "json"})
    pid_file = plateau.folder / "game.pid"
    pid_file.write_text("none\n")
    plateau("watch", "--config", "plateau.json").assert_refused("does not start with a process id")
    pid_file.write_text(str(start_outside(plateau).pid))
    os.utime(pid_file, (0, 0))
    plateau("watch", "--config", "plateau.json").assert_refused("stale")
    pid_file.touch()
    assert plateau("watch", "--config", "plateau.json").json["run"]["name"] == "puppet"


def test_a_name_that_two_processes_share_is_refused(plateau):
    program = shutil.copy(PUPPET, plateau.folder / f"twin-{os.getpid()}")
    twins = [plateau.spawn(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in "ab"]
    plateau("watch", "--process", program.name).assert_refused(*(str(twin.pid) for twin in twins))
