import numpy as np
import pandas as pd
import pytest

from fastrl.errors import InputError
from fastrl.inputs.bandits.logs import read_log

LOG = "item,click,propensity_score,age\n10,true,0.8,20\n2,false,0.2,40\n10,0,0.8,\n"
NAMES = {"arm": "item", "reward": "click", "propensity": "propensity_score"}


def test_a_log_is_read(write):
    log = read_log(write(LOG), **NAMES, contexts=["age"])
    assert (log.arms, log.arm.tolist()) == (2, [1, 0, 1])
    assert log.reward.tolist() == [1, 0, 0]
    assert log.propensity.tolist() == [0.8, 0.2, 0.8]
    assert log.contexts.tolist() == [[-1, 0, 1], [1, 0, 1], [0, 1, 1]]


def test_a_uniform_log_needs_no_propensities():
    arms = np.random.default_rng(0).integers(4, size=2000)
    log = read_log(pd.DataFrame({"a": arms, "r": 0, "pscore": 0.25}), arm="a", reward="r")
    assert set(log.propensity) == {0.25}
    assert log.contexts.shape == (2000, 1)
    assert log.notes == "replay can use about 500 of 2,000 rows"


def test_a_skewed_log_needs_them():
    with pytest.raises(InputError, match=r"not chosen uniformly.*from 50 to 150 times"):
        read_log(pd.DataFrame({"a": [0, 0, 0, 1] * 50, "r": 0}), arm="a", reward="r")


def test_missing_drops_incomplete_rows(write):
    log = read_log(write(LOG.replace("true", "-1")), **NAMES, missing=[-1])
    assert log.arm.tolist() == [0, 1]
    assert log.notes.startswith("1 row with no")


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (LOG, {"propensity": None}, 'set `propensity = "propensity_score"`'),
        (LOG, {"contexts": "1:"}, "'click' is the reward"),
        (LOG, {"reward": "clicks"}, "did you mean 'click'"),
        (LOG.replace("0.2", "0"), {}, "line 3.*not a probability"),
        (LOG.replace("0.2", "20"), {}, "line 3.*not a probability"),
        (LOG.replace("false", ""), {}, "line 3, column 'click'.*missing"),
        (LOG.replace("\n2,", "\n10,"), {}, "only one arm"),
    ],
)
def test_bad_logs(text, settings, message, write):
    with pytest.raises(InputError, match=message):
        read_log(write(text), **NAMES | settings)
