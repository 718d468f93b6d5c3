import pytest

pytest.register_assert_rewrite("tests.support.harness", "tests.support.actor")

from tests.support.browser import Browser  # noqa: E402
from tests.support.harness import WINDOWS, Plateau  # noqa: E402

collect_ignore = [] if WINDOWS else ["windows"]


def pytest_addoption(parser):
    parser.addoption("--one-case", action="store_true",
                     help="run only the last case of each test that has several")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--one-case"):
        items[:] = {item.nodeid.split("[")[0]: item for item in items}.values()


@pytest.fixture
def plateau(tmp_path):
    runner = Plateau(tmp_path)
    yield runner
    runner.close()


@pytest.fixture
def browser(tmp_path):
    tab = Browser(tmp_path / "browser")
    yield tab
    tab.close()
