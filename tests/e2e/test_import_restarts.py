"""plateau judge on processes that live briefly, beside one that is level all night."""

import hashlib
import random

import pytest

MINUTES = 600


def digest(pid):
    return hashlib.sha256(bytes(pid)).hexdigest()


def letters(pid):
    return "".join(random.Random(pid).choices("bcdfghjklmnpqrstvwxz", k=5))


def docker(name):
    return ("{clock}\nCONTAINER ID   NAME   CPU %   MEM USAGE / LIMIT\n",
            lambda clock, pid, program, kib:
            f"{digest(pid)[:12]}   {name(pid, program)}   1.0%   {kib / 1024:.1f}MiB / 2GiB\n")


# The lines before each round of readings, and a process's row.
FORMS = {
    "top": ("top - {clock}\nPID RES COMMAND\n",
            lambda clock, pid, program, kib: f"{pid} {kib} {program}\n"),
    "pidstat": ("{clock} UID PID minflt/s majflt/s VSZ RSS %MEM Command\n",
                lambda clock, pid, program, kib: f"{clock} 0 {pid} 0 0 9 {kib} 1 {program}\n"),
    "docker": docker(lambda pid, program: program),
    "docker-unnamed": docker(lambda pid, program: f"{letters(pid)}_{letters(pid + 1)}"),
    "kubectl": ("{clock}\n", lambda clock, pid, program, kib:
                f"{program}-{letters(pid)}  5m  {kib // 1024}Mi\n"),
    "csv": ("", lambda clock, pid, program, kib: f"{clock},{pid},{program},{kib}\n"),
}


def judge(plateau, form, length, period, mib_at):
    """The brief program starts every `period` minutes, and lives for `length`."""
    header, row = FORMS[form]
    rng = random.Random(1)
    text = "" if header else "time,pid,command,rss_kib\n"
    for minute in range(MINUTES):
        clock = f"{minute // 60 + 10}:{minute % 60:02}:00"
        life, age = divmod(minute, period)
        text += header.format(clock=clock) + row(clock, 7, "db", 500000)
        if age < length:
            text += row(clock, 100 + life, "api", 4 * int(256 * mib_at(age) + rng.gauss(0, 50)))
    path = plateau.folder / "night.txt"
    path.write_text(text)
    return plateau("judge", "--format", "json", path)


def leak(age):
    return 100 + 20 * age


@pytest.mark.parametrize("form", FORMS)
def test_a_leak_that_keeps_restarting_its_process_is_found(plateau, form):
    result = judge(plateau, form, 15, 16, leak)
    assert result.status == 1
    assert result.json["series"][0]["rate_per_hour"] == pytest.approx(1200 << 20, rel=0.03)


@pytest.mark.parametrize("length, period", [(3, 3), (6, 7), (10, 15), (10, MINUTES)])
def test_growing_lives_that_are_too_short_to_judge_leave_doubt(plateau, length, period):
    assert judge(plateau, "top", length, period, leak).json["verdict"] == "undecided"


@pytest.mark.parametrize("length, period, mib_at", [
    pytest.param(15, 60, leak, id="hourly-job"),
    pytest.param(4, 10, leak, id="frequent-job"),
    pytest.param(4, MINUTES, leak, id="start-up-script"),
    pytest.param(5, 5, lambda age: 4, id="shells"),
    pytest.param(6, 6, lambda age: 80 if age else 10, id="quick-workers"),
    pytest.param(15, 15, lambda age: 150 - 100 * 0.5 ** age, id="warming-workers"),
])
def test_healthy_brief_processes_pass(plateau, length, period, mib_at):
    assert judge(plateau, "top", length, period, mib_at).status == 0


@pytest.mark.parametrize("lives, namesake", [([0], "api"), ([1], "db"), ([0, 18], "db")])
def test_a_leak_that_ends_its_program_for_good_is_found(plateau, lives, namesake):
    rows = [(minute, 7, namesake, 500000) for minute in range(MINUTES)]
    rows += [(start + age, 100 + start, "api", 1024 * leak(age))
             for start in lives for age in range(18)]
    text = "".join(f"{60 * row[0]},{row[1]},{row[2]},{row[3]}\n" for row in sorted(rows))
    (plateau.folder / "night.csv").write_text("time,pid,command,rss_kib\n" + text)
    assert plateau("judge", "night.csv").status == 1


def test_a_last_reading_on_the_way_out_hides_no_leak(plateau):
    assert judge(plateau, "top", 15, 15, lambda age: leak(age % 14)).status == 1


def test_the_state_of_a_process_is_no_part_of_its_name(plateau):
    text = ""
    for minute in range(MINUTES):
        state = "R" if minute < 15 else "S"
        text += (f"{minute // 60 + 10}:{minute % 60:02}:00\nPID RSS STAT COMMAND\n7 500000 Ss db\n"
                 f"8 {1024 * leak(min(minute, 15))} {state} api\n")
    (plateau.folder / "night.txt").write_text(text)
    result = plateau("judge", "--format", "json", "night.txt")
    assert (result.status, len(result.json["series"])) == (0, 2)
