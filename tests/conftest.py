import pytest

pytest.register_assert_rewrite("tests.harness")

from tests.harness import Plateau  # noqa: E402


@pytest.fixture
def plateau(tmp_path):
    runner = Plateau(tmp_path)
    yield runner
    runner.close()
