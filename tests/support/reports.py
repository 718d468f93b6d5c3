"""Runs for the tests of reports to work on, and the published schema."""

import json
import random
import sqlite3
import subprocess
from contextlib import closing
from typing import Any

import jsonschema

from tests.support.harness import ROOT, Plateau, Result, target

KIB, MIB = 1024, 1024 * 1024
SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())

MARKUP = "</pre></script></title><img src=missing.png onerror=alert(1)>\"'&lt;]]>"
HOSTILE = f"=1+1,;|`*_[a](b) @all {MARKUP}%n\n```\n# x\x1b[2J\x1b]0;t\x07\r\x08\u202e\x9b".encode()
HOSTILE += b"\xff\xc3 \xef\xbf\xbf end"


def soak_game(plateau: Plateau, *options: object) -> Result:
    """The sample game, which leaks in plant_tree on the level swamp."""
    return plateau("demo", "--hold", "0", "--cycles", "600", *options)


def soak_engine(plateau: Plateau, *arguments: object, build: str = "engine",
                options: tuple[object, ...] = ()) -> Result:
    """tests/targets/report/engine.c, which leaks as its arguments say."""
    return plateau("run", "--name", "engine", "--cycles", 300, "--ready", "^ready",
                   "--send", "load", "--expect", "^done", *options, "--", target(build), *arguments)


def simulate(plateau: Plateau, leak_per_load: int = 60 * KIB) -> None:
    """Stores an hour of cycles, of which one level in four leaks."""
    subprocess.run([target("simulated_night"), plateau.db, "1", "45", str(leak_per_load)],
                   check=True, env=plateau.env)


def judge(plateau: Plateau, *options: object, name: str = "night", base_mib: float = 100,
          mib_per_hour: float = 0, rows: int = 400) -> Result:
    """Stores a table with a reading for each minute."""
    noise = random.Random(1)
    table = plateau.folder / "table.csv"
    table.write_text("time_s,rss_bytes\n" + "".join(
        f"{60 * i},{int((base_mib + mib_per_hour * i / 60 + noise.gauss(0, 0.2)) * MIB)}\n"
        for i in range(rows)))
    result = plateau("judge", table, "--db", plateau.db, "--name", name, *options)
    assert result.status != 2, result.err
    return result


def change(plateau: Plateau, sql: str, *values: object) -> None:
    with closing(sqlite3.connect(plateau.db)) as db, db:
        db.execute("PRAGMA foreign_keys = ON")
        db.execute(sql, values)


def copy_run(plateau: Plateau, run: int, times: int, name: str | None = None) -> None:
    """Adds runs with this one's summary, and without readings."""
    with closing(sqlite3.connect(plateau.db)) as db, db:
        [(last,)] = db.execute("SELECT max(id) FROM runs")
        for table, key in (("runs", "id"), ("summaries", "run_id"), ("summary_findings", "run_id")):
            rows = db.execute(f"SELECT * FROM {table} WHERE {key} = ?", (run,)).fetchall()
            for row in rows:
                db.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})",
                               [(last + 1 + copy, *row[1:]) for copy in range(times)])
        db.execute("UPDATE runs SET name = coalesce(?, name) WHERE id > ?", (name, last))


def documented_keys(schema: Any) -> dict[str, Any]:
    if "$ref" in schema:
        return documented_keys(SCHEMA["$defs"][schema["$ref"].rsplit("/", 1)[1]])
    keys = dict(schema.get("properties", {}))
    for part in schema.get("allOf", []) + schema.get("anyOf", []):
        keys |= documented_keys(part)
    return keys


def assert_documented(value: Any, schema: Any) -> None:
    if isinstance(value, list):
        for item in value:
            assert_documented(item, schema["items"])
    elif isinstance(value, dict):
        keys = documented_keys(schema)
        for key in value:
            assert_documented(value[key], keys[key])


def checked(result: Result, definition: str = "") -> Any:
    """The JSON output, which must fit the schema and have no key that the schema lacks."""
    schema = SCHEMA
    if definition:
        schema = {"$ref": f"#/$defs/{definition}", "$defs": SCHEMA["$defs"]}
    jsonschema.Draft202012Validator(schema).validate(result.json)
    assert_documented(result.json, schema)
    return result.json
