import pytest

pytest.register_assert_rewrite("tests.support.harness", "tests.support.actor")

from tests.support.harness import Plateau  # noqa: E402


@pytest.fixture
def plateau(tmp_path):
    runner = Plateau(tmp_path)
    yield runner
    runner.close()
