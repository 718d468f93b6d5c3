"""What the end-to-end tests and the benchmarks share: the built program, and ways to run it."""

import json
import os
import socket
import sqlite3
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PLATEAU_BUILD", ROOT / "build"))
SERVERS = Path(os.environ.get("PLATEAU_SERVERS", ROOT / "build/servers"))
WINDOWS = BUILD.name == "windows"  # its programs run under Wine
EXE = ".exe" if WINDOWS else ""
PLATEAU = BUILD / f"plateau{EXE}"
SANITIZED = BUILD.name == "sanitized"
TIMEOUT_S = 180  # only a broken test ever waits this long

# A sanitizer's finding must not pass for one of plateau's own exit statuses.
SANITIZER_STATUS = 99
SANITIZER_ENV = {name: f"exitcode={SANITIZER_STATUS}" for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS")}

T = TypeVar("T")


def target(name: str) -> Path:
    """A program or library built from tests/targets or tests/bench."""
    return BUILD / "tests/bin" / (name if "." in name else name + EXE)


def wait_until(event: Callable[[], T | None], what: str = "the event") -> T:
    """Returns the first true value of event()."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (value := event()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


_reserved_ports: list[socket.socket] = []


def free_port() -> int:
    """It stays bound, so the system gives it to no other test. It refuses connections until a
    server listens on it, which needs SO_REUSEADDR too."""
    holder = socket.socket()
    _reserved_ports.append(holder)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return int(holder.getsockname()[1])


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rsplit(b") ", 1)[1][:1] != b"Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def descendants_of(pid: int) -> list[int]:
    """Each parent comes before its children."""
    children = map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
    return [each for child in children for each in (child, *descendants_of(child))]


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self) -> Any:
        assert self.out, f"no output; exit status {self.status}: {self.err}"
        return json.loads(self.out)

    def series(self, name: str) -> Any:
        return {series["name"]: series for series in self.json["series"]}[name]

    def assert_refused(self, *words: str) -> None:
        """Bad input: exit status 2, and one line that names the cause."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self
        for word in words:
            assert word in self.err


class Plateau:
    """Runs the program in a folder of its own, which also holds the database."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.db = folder / "plateau.db"
        self.env = {**os.environ, **SANITIZER_ENV}
        self.env.pop("PLATEAU_DB", None)
        self.env.pop("DEBUGINFOD_URLS", None)
        self.started: list[subprocess.Popen[bytes]] = []

    def spawn(self, *command: object, **options: Any) -> subprocess.Popen[bytes]:
        """Starts any program. close() ends it if it is still running."""
        options = {"cwd": self.folder, "env": self.env, "stdin": subprocess.DEVNULL, **options}
        words = [word if isinstance(word, bytes) else str(word).encode(errors="surrogateescape")
                 for word in command]
        if words[0].endswith(b".exe"):
            words.insert(0, b"wine")
        process: subprocess.Popen[bytes] = subprocess.Popen(words, **options)
        self.started.append(process)
        return process

    def start(self, *words: object, **options: Any) -> subprocess.Popen[bytes]:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return self.spawn(PLATEAU, *words, **{**pipes, **options})

    def finish(self, process: subprocess.Popen[bytes]) -> Result:
        out, err = process.communicate(timeout=TIMEOUT_S)
        if WINDOWS:
            out, err = ((text or b"").replace(b"\r\n", b"\n") for text in (out, err))
        result = Result(process.returncode, (out or b"").decode(), (err or b"").decode())
        assert result.status != SANITIZER_STATUS, result.err
        return result

    def __call__(self, *words: object, **options: Any) -> Result:
        return self.finish(self.start(*words, **options))

    def query(self, sql: str, *values: object) -> list[Any]:
        """The rows, or none while the database is still being made."""
        try:
            with closing(sqlite3.connect(f"{self.db.as_uri()}?mode=rw", uri=True)) as db:
                return db.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            if any(cause in str(error) for cause in ("unable to open", "no such table", "locked")):
                return []
            raise

    def close(self) -> None:
        for process in self.started:
            with process:
                process.kill()
