"""`plateau bisect` on real repositories."""

import subprocess

import pytest

from tests.support.puppet import PUPPET
from tests.support.reports import checked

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


def test_a_skipped_neighbour_leaves_two_candidates(plateau):
    commits = history(plateau, 5, 3, unbuilt=(2,))
    result = bisect(plateau, commits[0])
    assert (result.status, result.json["first_bad"]) == (4, None)
    assert set(result.json["candidates"]) == set(commits[2:4])


def test_a_run_that_cannot_tell_is_extended(plateau):
    commits = history(plateau, 2, 1)
    result = bisect(plateau, "HEAD~1", "--db", plateau.db, cycles=8)
    assert result.json["first_bad"] == commits[1]
    assert plateau.query("SELECT cycles FROM runs WHERE id < 3 AND id > 0") == [(8,), (16,)]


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
