"""Holds each #include to the order of the folders, and system headers to the systems' folders.

usage: includes.py ROOT FILE...
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may use itself and those before it. A folder that ends in /** includes its subfolders.
ORDER = """
    store/base store/base/os store/base/work store/model store/sqlite
    config
    probes/include probes/wire
    probes/preload probes/preload/unwind probes/preload/redirect probes/preload/gl
    probes/preload/hooks
    probes/preload/windows
    probes/runtimes/agent
    probes/process probes/heap probes/symbols probes/symbols/reader probes/runtimes
    probes/holders probes/holders/marker
    probes/import/parse probes/import/recording probes/import/table probes/import/dumps
    probes/import/prometheus probes/import/umdh probes/import probes/examples
    scenarios/engine scenarios/native scenarios scenarios/worker scenarios/worker/program
    scenarios/window scenarios/examples/**
    report/stats report/trend report/stacks report/levels report/findings report/text
    report/history report/alerting report/render/document report/render/sections
    report/render/page report/render/formats report/render/export report/render
    daemon/git
    daemon/snapshots daemon/sampling daemon/target daemon/session
    daemon/alerts daemon/control daemon/web
    daemon/service daemon/schedule daemon/bisect daemon/cli
""".split()

# What runs inside a target uses nothing else of ours, and plateau itself uses only the wire format.
IN_TARGET = ("probes/preload/", "probes/include/", "probes/examples/", "scenarios/examples/",
             "probes/runtimes/agent/")
SHARED_WITH_TARGET = "probes/wire/"

SYSTEM_FOLDER = re.compile(r"/(linux|windows)/.*")
SYSTEM_CONDITION = re.compile(r"#\s*(el)?if.*\b(__linux__|__unix__|__APPLE__|_WIN32|_WIN64)\b")
INCLUDE = re.compile(r'#\s*include\s*(?:"(?P<ours>[^"]+)"|<(?P<other>[^>]+)>)')
PORTABLE_HEADER = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|locale|math|stdarg|stdatomic|stdbool|stddef|stdint"
    r"|stdio|stdlib|string|time"
    r"|csv|curl/curl|jansson|lauxlib|lua|lualib|microhttpd|pcre2|sqlite3"
    r"|unicode/\w+|uv|zlib|zstd)\.h")


def rank(path: str) -> int | None:
    """The place in ORDER. A system's folder counts as the one that it is in, and its subfolder
    as that one's subfolder of the same name."""
    folder = Path(SYSTEM_FOLDER.sub("/file", path)).parent.as_posix()
    if f"{folder}/{Path(path).parent.name}" in ORDER:
        folder += f"/{Path(path).parent.name}"
    for place, entry in enumerate(ORDER):
        if folder == entry or (entry.endswith("/**") and f"{folder}/".startswith(entry[:-2])):
            return place
    return None


def is_for_one_system(path: str) -> bool:
    return bool(SYSTEM_FOLDER.search(path)) or path.startswith(IN_TARGET)


def fault_of_include(path: str, own_rank: int, header: str) -> str | None:
    header_rank = rank(header)
    if header_rank is None:
        beside = "/" not in header and path.startswith(IN_TARGET)
        return None if beside else f"{header} is not a path from the root to a folder in ORDER"
    if header_rank > own_rank:
        return f"{ORDER[own_rank]} may not use {ORDER[header_rank]}, which comes later"
    if path.startswith(IN_TARGET) != header.startswith(IN_TARGET) \
            and not header.startswith(SHARED_WITH_TARGET):
        return f"plateau and the code inside a target share only {SHARED_WITH_TARGET}"
    if SYSTEM_FOLDER.search(header) and not is_for_one_system(path):
        return f"{header} belongs to one system"
    return None


def fault_of_line(path: str, own_rank: int, line: str) -> str | None:
    include = INCLUDE.match(line)
    if include and include["ours"]:
        return fault_of_include(path, own_rank, include["ours"])
    if is_for_one_system(path):
        return None
    if include and not PORTABLE_HEADER.fullmatch(include["other"]):
        return f"<{include['other']}> is not on every system; see store/base/os"
    return "a system's #if belongs in its own folder" if SYSTEM_CONDITION.match(line) else None


def faults_of(root: Path, path: str) -> Iterator[str]:
    own_rank = rank(path)
    if own_rank is None:
        yield f"{path}: its folder is not in ORDER, in tests/lint/includes.py"
        return
    for number, line in enumerate((root / path).read_text().splitlines(), 1):
        if fault := fault_of_line(path, own_rank, line.strip()):
            yield f"{path}:{number}: {fault}"


def main(root: str, *paths: str) -> int:
    faults = [fault for path in paths for fault in faults_of(Path(root), path)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
