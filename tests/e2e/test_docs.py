"""The manual's links lead somewhere, and the commands and queries that it shows work."""

import re
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

from tests.support.harness import BUILD, PLATEAU, ROOT
from tests.support.puppet import driven

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "code", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / path if path else page
        assert linked.exists(), path
        assert not anchor or anchor in anchors(linked), f"{path}#{anchor}"


def ci_command(number):
    commands = re.findall(r"plateau run --cycles.*?-- build/game[^\n]*",
                          (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    return " ".join(commands[number].split())


def run_job(plateau, command):
    (plateau.folder / "build").mkdir()
    (plateau.folder / "build/game").symlink_to(BUILD / "lib/plateau/sample-game")
    plateau.env.update(PATH=f"{PLATEAU.parent}:{plateau.env['PATH']}", GITHUB_STEP_SUMMARY="sum.md")
    status = plateau.finish(plateau.spawn("sh", "-c", command, stderr=subprocess.PIPE)).status
    assert "plant_tree" in (plateau.folder / "soak.html").read_text()
    return status


def test_github_job_fails_on_a_leak(plateau):
    assert run_job(plateau, ci_command(0)) == 1
    assert "plant" in (plateau.folder / "sum.md").read_text()


def test_gitlab_job_fails_on_a_leak(plateau):
    assert run_job(plateau, ci_command(1)) == 1
    assert ElementTree.parse(plateau.folder / "soak.xml").findall(".//failure")


def test_queries_of_the_database_page(plateau):
    plateau(*driven("leak {}", "--cycles", 100, "--each", "1000,3000"))
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/database.md").read_text(), re.DOTALL)
    assert queries
    for query in queries:
        assert plateau.query(query), query


def test_database_page_names_every_table_and_view(plateau):
    plateau(*driven("churn 64", "--cycles", 1))
    page = (ROOT / "docs/database.md").read_text()
    names = plateau.query("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
                          " AND name NOT LIKE 'sqlite%'")
    assert names and [name for name, in names if f"`{name}`" not in page] == []


def test_the_manual_states_every_rule_of_the_verdict():
    table = (ROOT / "report/trend/result.c").read_text()
    rules = set(re.findall(r'\[RULE_\w+\] = \{ "([\w-]+)"', table))
    pages = "".join((ROOT / "docs" / page).read_text() for page in ("verdict.md", "stacks.md"))
    assert len(rules) > 30
    assert rules == set(re.findall(r"^\| `([\w-]+)` \| (?:leak|bounded|undecided) ", pages, re.M))
