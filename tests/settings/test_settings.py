import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fastrl import InputError, agents, envs

FRAME = pd.DataFrame({"y": [0, 1], "x": [1.5, 2.0], "tags": [[1], [2]]})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: agents.ProfitSharing(ratio=True), "ratio: must be a number above 0 and at most 1"),
        (lambda: agents.ProfitSharing(selection="Roulete"), "did you mean 'roulette'"),
        (lambda: agents.Softmax(temperature=1e-320), "beyond the sizes allowed"),
        (lambda: agents.LinUCB(batch=2.5), "batch: must be a whole number"),
        (lambda: agents.RS.create({}), "rs needs aleph"),
        (lambda: envs.Bernoulli([0.5, 0.6], arms=2), "exactly one of"),
        (lambda: envs.Bernoulli(schedule={5: (0.1, 0.2)}), "from step 0"),
        (lambda: envs.Maze("dynna"), "did you mean 'dyna'"),
        (lambda: envs.Maze("nowhere.map"), "there is no file"),
        (lambda: envs.Linear(variance=1e-6).load(), "under 1% of contexts"),
    ],
)
def test_refusals_name_the_cause(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_spellings_of_one_value_are_one_setting():
    spellings = 0.25, "1/4", np.float32(0.25)
    assert len({agents.ProfitSharing(ratio=ratio).identity() for ratio in spellings}) == 1
    assert agents.LinUCB(ridge=1).identity() == agents.LinUCB().identity()


def test_a_number_or_a_word_has_a_column_for_each():
    assert agents.RS(aleph=1).columns() == {"aleph": 1.0, "retention": 1.0}
    assert agents.RS(aleph="oracle").columns() == {"aleph_rule": "oracle", "retention": 1.0}
    assert envs.Linear(aleph_opt=False, data_seed=0).columns().keys() >= {
        "aleph_opt_rule",
        "data_seed",
    }


def test_a_table_is_identified_by_its_cells():
    def identity(table):
        return envs.Dataset(table, target="y", drop="tags").identity()

    assert identity(FRAME) == identity(FRAME.copy())
    assert identity(FRAME) != identity(FRAME.assign(x=[1.5, 2.5]))
    assert identity(FRAME) != identity(FRAME.rename(columns={"x": "z"}))
    assert envs.Dataset(pa.table(FRAME[["y", "x"]]), target="y").load().arms == 2
