import pytest

pytest.register_assert_rewrite("tests.support.harness", "tests.support.actor")

from tests.support.browser import Browser  # noqa: E402
from tests.support.harness import WINDOWS, Plateau  # noqa: E402

collect_ignore = [] if WINDOWS else ["windows"]


def pytest_addoption(parser):
    parser.addoption("--few-cases", action="store_true",
                     help="run only the first and last case of each test that has more")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--few-cases"):
        tests = [item.nodeid.split("[")[0] for item in items]
        items[:] = [item for at, item in enumerate(items)
                    if not 0 < at < len(tests) - 1 or tests[at - 1] != tests[at + 1]]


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
