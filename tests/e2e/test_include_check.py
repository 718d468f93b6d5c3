"""The include check of `./dev lint` finds what is planted."""

import subprocess
import sys

import pytest

from tests.support.harness import ROOT


def check(folder, path, line):
    (folder / path).parent.mkdir(parents=True)
    (folder / path).write_text(f"/* A file. */\n{line}\n")
    return subprocess.run([sys.executable, ROOT / "tests/lint/includes.py", folder, path],
                          capture_output=True, text=True)


@pytest.mark.parametrize("path, line, words", [
    ("store/model/a.c", '#include "daemon/cli/commands.h"', "may not use daemon/cli"),
    ("daemon/session/a.h", '#include "daemon/web/pages.h"', "may not use daemon/web"),
    ("store/base/os/linux/a.c", '#include "store/model/run.h"', "may not use store/model"),
    ("daemon/session/a.c", "#  include <unistd.h>", "not on every system"),
    ("daemon/session/a.c", '#include "unistd.h"', "not a path from the root"),
    ("daemon/session/a.c", '#include "../cli/commands.h"', "not a path from the root"),
    ("daemon/session/a.c", '#include "probes/process/linux/procfs.h"', "one system"),
    ("daemon/session/a.c", "#if defined(_WIN32)", "own folder"),
    ("probes/preload/a.c", '#include "store/base/memory.h"', "inside a target"),
    ("probes/heap/a.c", '#include "probes/preload/lock.h"', "inside a target"),
])
def test_a_wrong_line_is_named(tmp_path, path, line, words):
    result = check(tmp_path, path, line)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{path}:2: ") and words in result.stderr


def test_a_new_folder_needs_a_place(tmp_path):
    result = check(tmp_path, "daemon/extras/a.c", "")
    assert result.returncode == 1 and "not in ORDER" in result.stderr


@pytest.mark.parametrize("path, line", [
    ("daemon/web/a.c", '#include "daemon/session/session.h"'),
    ("daemon/control/linux/a.c", "#include <sys/un.h>"),
    ("probes/heap/linux/a.c", '#include "probes/process/linux/procfs.h"'),
    ("probes/preload/hooks/a.c", '#include "probes/wire/wire.h"'),
])
def test_a_right_line_passes(tmp_path, path, line):
    result = check(tmp_path, path, line)
    assert (result.returncode, result.stderr) == (0, "")
