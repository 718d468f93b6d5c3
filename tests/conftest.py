import pytest

pytest.register_assert_rewrite("tests.support.harness", "tests.support.actor")

from tests.support.browser import Browser  # noqa: E402
from tests.support.harness import WINDOWS, Plateau  # noqa: E402

collect_ignore = [] if WINDOWS else ["windows"]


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
