"""Several programs in one run: roles, helpers, and watches of several processes."""

import xml.etree.ElementTree as ElementTree

import pytest

from tests.support import reports, servers
from tests.support.harness import BUILD
from tests.support.puppet import PUPPET, cycle_options, start_outside

ARENA = BUILD / "lib/plateau/sample-arena"
BOTS = "run", "--format", "json", "--scenario", servers.EXAMPLES / "bots.lua", "--cycles", 200


def roles(result):
    return {role["name"]: role["verdict"] for role in result.json["roles"]}


def play(plateau, source, *options):
    (plateau.folder / "test.lua").write_text(f"""
        local function puppet(role)
          local program = target.launch {{ "{PUPPET}", role = role }}
          program:expect("^ready")
          return program
        end
        local function ask(program, order) program:send(order) program:expect("^done") end
        local server = puppet("server")
        {source}""")
    return plateau("run", "--format", "json", "--scenario", "test.lua", "--cycles", 30, *options)


@pytest.mark.parametrize("leaky", ["server", "bot", "none"])
def test_a_leak_in_one_binary_is_pinned_on_its_role(plateau, leaky):
    result = plateau(*BOTS, "--param", f"leak={leaky}", "--report", "r.xml", "--", ARENA)
    assert roles(result) == {name: "leak" if name == leaky else "bounded"
                             for name in ("server", "bot")}
    leaks = [(each["role"], each["function"], round(each["rate_per_cycle"], -3))
             for each in reports.checked(result)["suspects"] if each["verdict"] == "leak"]
    assert leaks == {"server": [("server", "spawn_entities", 6000)], "none": [],
                     "bot": [("bot", "spawn_entities", 18000)]}[leaky]
    assert result.status == (leaky != "none")
    assert {alert["series"].split(":")[0] for alert in result.json["alerts"]} == {leaky} - {"none"}
    failed = ElementTree.parse(plateau.folder / "r.xml").findall(".//testcase[failure]")
    assert (f"{leaky}:heap/malloc" in [case.get("name") for case in failed]) == (leaky != "none")


def test_roles_are_one_run_to_other_commands(plateau):
    for leaky in ("server", "bot"):
        plateau(*BOTS, "--param", f"leak={leaky}", "--", ARENA)
    assert sorted(run["id"] for run in plateau("list", "--format", "json").json["runs"]) == [1, 2]
    changes = plateau("compare", 1, 2, "--format", "json").json["changes"]
    assert {(each["role"], each["change"]) for each in changes if each["kind"] == "stack"} == {
        ("server", "fixed"), ("bot", "new")}
    grown = "export", "--format", "folded", "--grown", "--role"
    assert ["spawn_entities" in plateau(*grown, role).out for role in ("server", "bot")] == [
        False, True]
    plateau("diff", "--role", "bots").assert_refused("no role 'bots'")
    assert "In bot: leaks" in plateau("report").out


@pytest.mark.parametrize("victim, cycles", [("server", 9), ("bots[1]", 30), ("lone", 9)])
def test_a_crash_fails_the_run_which_goes_on_while_its_role_does(plateau, victim, cycles):
    result = play(plateau, f"""
        local bots, lone = {{ puppet("bot"), puppet("bot") }}, puppet("lone")
        function cycle(n)
          ask(server, "churn 64")
          if n == 10 then {victim}:signal("SEGV") assert(not {victim}:try_expect("never"))
            sleep({1000 if cycles < 30 else 0}) end
        end""", "--allow-crashes")
    assert (result.status, result.json["run"]["cycles"]) == (3, cycles)
    crash, = [event["text"] for event in result.json["events"] if event["kind"] == "crash"]
    assert f"role {victim.removesuffix('s[1]')}) died of SIGSEGV in cycle 10" in crash


def test_a_bot_that_exits_early_is_not_said_to_have_crashed(plateau):
    result = play(plateau, """
        local bots = { puppet("bot"), puppet("bot"), puppet("bot") }
        function cycle(n)
          if n > 2 then return end
          bots[n]:send("exit 1")
          while bots[n]:pid() ~= 0 do sleep(0.01) end
        end""")
    assert result.status == 3 and "exited with status 0" in result.json["headline"]
    assert "crash" not in result.json["headline"] + result.json["run"]["end_detail"]


def test_programs_that_are_stopped_or_finish_within_a_cycle_are_no_failure(plateau):
    result = play(plateau, """
        local bots = { puppet("bot"), puppet("bot") }
        function cycle(n)
          bots[2]:stop()
          assert(bots[2]:pid() == 0)
          bots[2] = puppet("bot")
          helper { "echo", "visited" }:expect("^visited")
        end""", "--probe", "off")
    assert (result.json["valid"], result.json["run"]["end"]) == (True, "completed")


def test_programs_that_live_within_a_cycle_are_not_passed_unseen(plateau):
    result = play(plateau, "function cycle() puppet('visitor'):stop() end", "--interval", "1h")
    assert roles(result) == {"server": "bounded", "visitor": "undecided"}
    assert sum("start them with helper" in event["text"] for event in result.json["events"]) == 1


CHANGES = {
    "stopped": "if n == 40 then table.remove(bots, 1):stop() end",
    "replaced": "if n == 70 then table.remove(bots, 1):stop() bots[2] = puppet('bot') end",
    "rotated": "if n % 20 == 0 then table.remove(bots, 1):stop() bots[2] = puppet('bot') end",
    "restarted": "if n % 16 == 0 then"
                 " for i = 1, 2 do bots[i]:stop() bots[i] = puppet('bot') end end",
}


@pytest.mark.parametrize("probe", ["off", "stacks"])
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("order", ["leak 200000", "churn 64"])
def test_a_leak_does_not_leave_with_its_program(plateau, order, change, probe):
    result = play(plateau, f"""
        local bots = {{ puppet("bot"), puppet("bot") }}
        function cycle(n)
          {CHANGES[change]}
          ask(bots[1], #bots == 2 and "{order}" or "churn 64")
        end""", "--cycles", 100, "--probe", probe)
    assert (roles(result)["bot"] == "bounded") == order.startswith("churn")
    if not order.startswith("churn"):  # or a comparison would call the leak fixed
        assert "bounded" not in [suspect["verdict"] for suspect in result.json["suspects"]]


@pytest.mark.parametrize("order, verdict", [("leak 200000", "leak"), ("churn 64", "undecided")])
def test_programs_that_keep_joining_are_no_leak(plateau, order, verdict):
    result = play(plateau, f"""
        local bot = puppet("bot")
        function cycle(n)
          if n % 6 == 0 and n <= 80 then ask(puppet("bot"), "leak 1000000") end
          ask(bot, "{order}")
        end""", "--cycles", 100)
    assert roles(result)["bot"] == verdict


@pytest.mark.parametrize("stopped, status", [("touchy", 0), ("other", 3)])
def test_a_stop_excuses_only_crashes_in_its_own_tree(plateau, stopped, status):
    """Either way it is the wrapped puppet that crashes, while a bot is being stopped."""
    result = play(plateau, f"""
        local touchy = target.launch {{ "sh", "-c", "{PUPPET}; sleep 1000", role = "bot" }}
        local other = target.launch {{ "sh", "-c", [[
          trap 'kill $(cat victim); until [ ! -e /proc/$(cat victim) ]; do :; done; exit' TERM
          echo ready; while :; do sleep 1; done]], role = "bot" }}
        puppet("bot")
        function setup()
          touchy:expect("^ready") other:expect("^ready") ask(touchy, "touchy")
          shell(("cat /proc/%d/task/*/children | tr -d ' ' > victim"):format(touchy:pid()))
          {stopped}:stop()
        end
        function cycle() ask(server, "churn 64") end""")
    crash = next(event["text"] for event in result.json["events"] if event["kind"] == "crash")
    assert (result.status, "being stopped" in crash) == (status, not status)


@pytest.mark.parametrize("then, status", [
    ('bot:signal("TERM")', 0), ('bot:signal("SEGV")', 3), ('bot:send("7")', 3)])
def test_a_signal_that_was_survived_excuses_nothing(plateau, then, status):
    result = play(plateau, f"""
        local bot = target.launch {{ "sh", "-c", "trap '' INT; echo ready; read n; exit $n",
                                    role = "bot" }}
        puppet("bot")
        function setup()
          bot:expect("^ready") bot:signal("INT") {then}
          while bot:pid() ~= 0 do sleep(0.05) end
        end
        function cycle() ask(server, "churn 64") end""")
    assert result.status == status


@pytest.mark.parametrize("command", ["echo up; exec sleep 1000", "sleep 1000 & echo up; wait"])
def test_a_frozen_program_fails_beside_a_larger_one(plateau, command):
    result = play(plateau, f"""
        local large = puppet("bot")
        local small = target.launch {{ "sh", "-c", "{command}", role = "bot" }}
        function setup()
          ask(large, "hold 6") small:expect("^up")
          shell(("kill -STOP $(cat /proc/%d/task/*/children | grep . || echo %d)")
                :format(small:pid(), small:pid()))
        end
        function cycle() ask(server, "churn 64") sleep(0.01) end""", "--cycles", 60)
    assert result.status == 3 and "bot stood still" in result.json["run"]["end_detail"]


@pytest.mark.parametrize("command", ["kill -STOP $$", "sh -c 'kill -STOP $$'; :"])
def test_a_frozen_helper_breaks_the_test(plateau, command):
    result = play(plateau, f"""
        local load = helper {{ "sh", "-c", "{command}" }}
        function setup()
          shell(("until grep -qs '^State:.T' $(printf '/proc/%%s/status ' %d"
                 .. " $(cat /proc/%d/task/*/children)); do :; done"):format(load:pid(), load:pid()))
        end
        function cycle() ask(server, "churn 64") sleep(0.01) end""", "--cycles", 100)
    assert result.status == 2 and "the helper sh stood still" in result.json["run"]["end_detail"]


def test_a_helper_is_not_measured(plateau):
    result = play(plateau, f"""
        local load = helper {{ "{PUPPET}" }}
        function cycle() ask(load, "leak 1000000") ask(server, "churn 64") end""")
    assert (result.status, roles(result)) == (0, {"server": "bounded"})


@pytest.mark.parametrize("code", ["exit 0", "exit 1", "kill -SEGV $$"])
def test_a_helper_that_ends_breaks_the_test(plateau, code):
    result = play(plateau, f"""helper {{ "sh", "-c", "echo last words; {code}" }}
        function cycle() sleep(1000) end""")
    assert (result.status, result.json["run"]["last_output"]) == (2, "last words\n")
    assert "the helper sh" in result.err


@pytest.mark.parametrize("probe, life", [
    ("stacks", ""), ("off", "until test -e seen; do sleep 0.02; done;")])
def test_a_crash_within_a_helper_breaks_the_test(plateau, probe, life):
    """Its parent never collects it, so that any kernel tells how it ended."""
    result = play(plateau, f"""
        helper {{ "sh", "-c", "sh -c 'echo up; {life} kill -SEGV $$' & exec sleep 1000" }}
          :expect("^up")
        function cycle(n) sleep(0.01) if n == 30 then shell("touch seen") end end""",
                  "--probe", probe, "--cycles", 2000)
    crash, = [event["text"] for event in result.json["events"] if event["kind"] == "crash"]
    assert result.status == 2 and "of a helper) died of SIGSEGV" in crash


@pytest.mark.parametrize("options, status, end", [
    (["--budget", "bot:heap/malloc=1MiB"], 1, "budget"),
    (["--budget", "heap/malloc=1MiB"], 1, "budget"),
    (["--budget", "heap/malloc=1MiB", "--budget", "bot:heap/malloc=9MiB"], 0, "completed"),
    (["--budget", "bots:heap/malloc=1MiB"], 2, "error"),
    (["--guard", "9MiB"], 3, "out-of-memory"),
])
def test_budgets_are_for_each_role_and_the_guard_for_all(plateau, options, status, end):
    result = play(plateau, """local bot = puppet("bot")
        function setup() ask(bot, "leak 6000000") ask(server, "hold 6") end
        function cycle() ask(server, "churn 64") end""", *options)
    assert (result.status, result.json["run"]["end"]) == (status, end)


@pytest.mark.parametrize("named", [False, True])
def test_a_watch_of_several_judges_each(plateau, named):
    sound, other, leaky = (start_outside(plateau).pid for _ in range(3))
    operands = [f"a={sound},{other}", f"b={leaky}"] if named else [f"{sound} {other}", leaky]
    result = plateau("watch", "--format", "json", "--cycles", 100, "--hold", "1ms",
                     *cycle_options(leaky, "leak 65536"), *operands)
    assert result.status == 1
    assert roles(result) == ({"a": "bounded", "b": "leak"} if named else {
        f"puppet-{pid}": "leak" if pid == leaky else "bounded" for pid in (sound, other, leaky)})
