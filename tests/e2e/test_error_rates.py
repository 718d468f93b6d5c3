"""The gate on the verdict: no kind of error may become more frequent on the labelled sets."""

import pytest

from tests.bench.verdict import score
from tests.support.harness import SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="the sanitized build computes the same, slowly")

SEED = 1000
# How many series of each family, and the errors allowed, in the order of score.ERRORS: leaks not
# found; leaks passed; healthy not passed; false alarms; rates outside their interval; leaks not
# alerted; false alerts. When the verdict gets better, lower them.
ALLOWED = {
    "nights": (20, (5, 0, 6, 0, 3, 4, 1)),
    "any scale": (5, (2, 0, 9, 1, 3, 0, 1)),
    "awkward": (5, (5, 0, 3, 0, 7, 4, 0)),
    "real": (0, (0, 0, 1, 0, 4, 0, 1)),
    "runtimes": (0, (1, 0, 2, 1, 0, 1, 1)),
}


@pytest.mark.parametrize("name", ALLOWED)
def test_no_error_is_more_frequent(tmp_path, name):
    per_family, allowed = ALLOWED[name]
    options = score.write_set(name, tmp_path, SEED, per_family)
    outcomes = score.score_series(tmp_path, ["--alerts", *options])
    errors = {kind: [o.name for o in outcomes if figure.among(o) and figure.counts(o)]
              for kind, figure in score.ERRORS.items()}
    print(name, tuple(map(len, errors.values())))
    assert len(outcomes) > 20
    assert {kind: names for (kind, names), most in zip(errors.items(), allowed)
            if len(names) > most} == {}
