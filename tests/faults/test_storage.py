"""When the database fails, every output says so."""

import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.daemon import Daemon
from tests.support.harness import PLATEAU, wait_until
from tests.support.puppet import PUPPET, driven, wait_for_cycles
from tests.support.receivers import Webhook

NOBODY = 65534


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def assert_all_say_error(plateau, result, hook, cause):
    assert (result.status, result.json["exit_status"], result.json["valid"]) == (2, 2, False)
    assert result.json["verdict"] != "bounded" and cause in result.err
    assert 'errors="1"' in (plateau.folder / "junit.xml").read_text()
    assert [cause in alert["message"] for alert in hook.taken()] == [True]


@pytest.mark.parametrize("room", [500_000, 600_000])
def test_full_disk(plateau, room):
    with Webhook() as hook:
        result = plateau(*driven("churn 64", "--probe", "off", "--interval", "50ms", "--report",
                                 "junit.xml", "--alert-url", hook.url, "--hold", "1ms"),
                         preexec_fn=limited(resource.RLIMIT_FSIZE, room))
    assert_all_say_error(plateau, result, hook, "plateau.db")
    assert plateau.query("PRAGMA integrity_check") == [("ok",)]
    later = plateau("report", "--format", "json").json
    assert (later["run"]["end"], later["exit_status"]) == ("error", 2)


@pytest.mark.parametrize("pattern", ["plateau.db", "plateau.db-wal"])
def test_database_deleted_under_a_run(plateau, pattern):
    with Webhook() as hook:
        run = plateau.start(*driven("churn 64", "--hold", "2ms", "--interval", "50ms", "--report",
                                    "junit.xml", "--alert-url", hook.url))
        wait_for_cycles(plateau, 1)
        (plateau.folder / pattern).unlink()
        assert_all_say_error(plateau, plateau.finish(run), hook, "deleted or replaced")


def test_the_daemon_alerts_and_starts_a_new_database(plateau):
    with Webhook() as hook:
        daemon = Daemon(plateau, {"alert-url": hook.url,
                                  "sessions": [{"name": "game", "command": [PUPPET]}]})
        daemon.live_run("game")
        plateau.db.unlink()
        daemon.wait_for_log(" from plateau.json", times=2)
        wait_until(lambda: plateau.query("SELECT 1 FROM samples"))
        daemon.stop()
    assert ["deleted or replaced" in alert["message"] for alert in hook.taken()] == [True]


def test_a_database_in_a_read_only_folder_is_read(plateau):
    plateau(*driven("churn 64", "--cycles", 3))
    user = {"user": NOBODY} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(suffix=" 100%?#") as name:
        folder = Path(name)
        for path in (plateau.db, PLATEAU):
            Path(shutil.copy(path, folder)).chmod(0o555)
        folder.chmod(0o555)
        report = plateau.spawn(folder / "plateau", "report", cwd=folder, stdout=subprocess.PIPE,
                               **user)
        assert "3 cycles" in plateau.finish(report).out


@pytest.mark.parametrize("most", range(8, 44, 3))
def test_few_descriptors_give_a_message(plateau, most):
    result = plateau(*driven("churn 64", "--cycles", 3),
                     preexec_fn=limited(resource.RLIMIT_NOFILE, most))
    assert result.status == 4 or (result.status == 2 and "open files" in result.err), result
