"""`plateau bisect` on real repositories."""

import json
import re
import shlex
import subprocess

import pytest

from tests.support.harness import target
from tests.support.puppet import PUPPET
from tests.support.receivers import Webhook
from tests.support.reports import checked, judge

IDENTITY = ["-c", "user.name=tests", "-c", "user.email=tests@example.invalid"]
GAME = f'#!/bin/sh\nsed -u "s/.*/$(cat action)/" | "{PUPPET}"\n'
SOAK = ("--ready", "^ready", "--send", "go", "--expect", "^done", "--", "./game")


def git(plateau, *words):
    command = ["git", *IDENTITY, *words]
    return subprocess.check_output(command, cwd=plateau.folder, text=True).strip()


def history(plateau, count, first_leak, unbuilt=(), crashing=()):
    git(plateau, "init", "-q")
    commits = []
    for number in range(count):
        action = "leak 65536" if number >= first_leak else "churn 1"
        (plateau.folder / "action").write_text(action)
        (plateau.folder / "game.in").write_text(
            "#!/bin/sh\nexit 9\n" if number in crashing else GAME)
        (plateau.folder / "build").write_text(
            f"echo no compiler for {number} >&2; exit 1" if number in unbuilt
            else f"cp game.in game && chmod +x game # {number}")
        git(plateau, "add", "action", "game.in", "build")
        git(plateau, "commit", "-qm", f"Change {number}")
        commits.append(git(plateau, "rev-parse", "HEAD"))
    return commits


def commit_engine(plateau, build, sound_bytes, particle_bytes=0):
    (plateau.folder / "build").write_text(
        f"echo 'exec {shlex.quote(str(target(build)))} {sound_bytes} {particle_bytes}' >game\n"
        "sed -i '1i#!/bin/sh' game && chmod +x game")
    git(plateau, "init", "-q")
    git(plateau, "add", "build")
    git(plateau, "commit", "--allow-empty", "-qm", f"{build} {sound_bytes} {particle_bytes}")
    return git(plateau, "rev-parse", "HEAD")


def bisect(plateau, good, *options, cycles=100):
    return plateau("bisect", "--good", good, "--build", "sh build", "--format", "json",
                   "--cycles", cycles, *options, *SOAK)


def test_it_names_the_commit_past_those_that_cannot_be_tested(plateau):
    commits = history(plateau, 60, 37, unbuilt=(29, 30, 44), crashing=(28, 31))
    (plateau.folder / "action").write_text("work in progress")
    before = git(plateau, "status", "--porcelain"), git(plateau, "reflog", "--all")
    plateau.env["GIT_DIR"] = str(plateau.folder / ".git")  # as under a hook
    result = bisect(plateau, commits[0])
    found = checked(result, "bisection")
    assert (result.status, found["first_bad"]) == (0, commits[37])
    assert "Change 37" in found["headline"]
    across = found["comparison"]
    assert (across["before"]["revision"], across["after"]["revision"], across["direction"]) == (
        commits[36], commits[37], "worse")
    reasons = " ".join(step["reason"] for step in found["steps"] if step["result"] == "skipped")
    assert "does not build: no compiler for" in reasons and "Not a valid test" in reasons
    assert (git(plateau, "status", "--porcelain"), git(plateau, "reflog", "--all")) == before
    assert (plateau.folder / "action").read_text() == "work in progress"


def test_it_follows_one_leak_past_an_older_one_and_through_a_rename(plateau):
    commits = [commit_engine(plateau, build, sound, 50000) for build, sound in (
        ("engine", 0), ("engine", 20000), ("engine", 20000), ("engine_renamed", 20000))]
    found = bisect(plateau, commits[0]).json
    assert (found["first_bad"], found["leak"]) == (commits[1], "decode_sound")
    assert "the good commit has the same leak" in bisect(plateau, commits[2]).err


@pytest.mark.long
def test_an_older_leak_does_not_cut_short_the_wait_for_a_new_one(plateau):
    [good] = history(plateau, 1, 0)
    (plateau.folder / "action").write_text("leak 65536\\ncache 1024")
    (plateau.folder / "game.in").write_text(GAME.strip() + " | sed -un 1~2p\n")
    git(plateau, "commit", "-qam", "Keep blocks too")
    found = bisect(plateau, good, "--min-growth", "10MiB", cycles=50).json
    assert found["first_bad"] == git(plateau, "rev-parse", "HEAD")
    assert found["comparison"]["after"]["cycles"] >= 400


def test_a_commit_on_a_merged_branch_is_compared_with_its_parent(plateau):
    fork = commit_engine(plateau, "engine", 0)
    git(plateau, "commit", "--allow-empty", "-qm", "Work on the trunk")
    trunk = git(plateau, "rev-parse", "HEAD")
    git(plateau, "checkout", "-q", fork)
    culprit = commit_engine(plateau, "engine", 20000)
    git(plateau, "merge", "-qm", "Merge", trunk)
    found = bisect(plateau, trunk).json
    assert (found["first_bad"], found["comparison"]["before"]["revision"]) == (culprit, fork)


@pytest.mark.parametrize("configured", [False, True])
def test_the_command_that_a_report_prints_works_and_alerts_nobody(plateau, configured):
    with Webhook() as hook:
        (plateau.folder / "night.json").write_text(json.dumps({"sessions": [{
            "name": "night", "command": [str(plateau.folder / "game")], "ready": "^ready",
            "send": "go", "expect": "^done", "cycles": 100, "until": "07:30",
            "alert-url": hook.url, "report": "night.txt"}]}))
        night = ("--config", "night.json") if configured else (
            "--until", "07:30", "--cycles=100", "--report", "night.txt", "--alert-url", hook.url,
            "--fail", "it's --db x", *SOAK[:-2], "./game")
        for sound_bytes in (0, 20000):
            culprit = commit_engine(plateau, "engine", sound_bytes)
            subprocess.run(["sh", "build"], cwd=plateau.folder, check=True)
            report = plateau("run", *night).out
        alerts, kept = len(hook.taken()), (plateau.folder / "night.txt").read_text()
        command = re.search("plateau (bisect .*)", report)[1]
        result = plateau(*shlex.split(command.replace("YOUR BUILD COMMAND", "sh build")))
        assert result.status == 0 and f"began with {culprit[:7]}" in result.out, result.err
        assert (len(hook.taken()), (plateau.folder / "night.txt").read_text()) == (alerts, kept)


def test_a_skipped_neighbour_leaves_two_candidates(plateau):
    commits = history(plateau, 5, 3, unbuilt=(2,))
    result = bisect(plateau, commits[0])
    assert (result.status, result.json["first_bad"]) == (4, None)
    assert set(result.json["candidates"]) == set(commits[2:4])


def test_a_run_that_cannot_tell_is_extended(plateau):
    commits = history(plateau, 2, 1)
    result = bisect(plateau, "HEAD~1", "--db", plateau.db, cycles=8)
    assert result.json["first_bad"] == commits[1]
    [(first,), (second,)] = plateau.query("SELECT cycles FROM runs WHERE id IN (1, 2)")
    assert first == 8 and second >= 16
    assert all("--extend=" in command for [command] in plateau.query(
        "SELECT command FROM runs WHERE id > 1"))


@pytest.mark.parametrize("first_leak, good, cause", [
    (0, "HEAD~1", "the good commit has the same leak"), (9, "HEAD~1", "the bad commit has no leak"),
    (1, "nowhere", "'nowhere' is not a commit"), (1, "HEAD", "must be an ancestor")])
def test_ends_that_are_not_as_claimed_are_refused(plateau, first_leak, good, cause):
    history(plateau, 2, first_leak)
    result = bisect(plateau, good)
    assert (result.status, result.out) == (2, "") and cause in result.err


def test_a_run_records_its_revision(plateau):
    [commit] = history(plateau, 1, 1)
    for options, revision in (((), commit), (("--revision", "build 7"), "build 7")):
        assert plateau("run", "--format", "json", *options, "--", "true").json["run"][
            "revision"] == revision
    assert judge(plateau, "--revision", "v2", "--format", "json").json["run"]["revision"] == "v2"
