import numpy as np
import pandas as pd
import pytest

from fastrl.errors import InputError
from fastrl.inputs.bandits.datasets import read_dataset, read_rewards

ANIMALS = """\
,mass,seen,coat,legs,kind
0,1,2024-01-01,red,4,10
1,3,2024-01-03,blue,4,2
2,NA,2024-01-01,?,4,2.0
3,2,2024-01-03,red,4,10
4,50,2030-01-01,green,4,
"""
MUSHROOMS = "p,x\ne,x\ne,b\n"
PAYOFFS = {"pass": {"e": 0, "p": 0}, "eat": {"e": 5, "p": [5, -35]}}
RATINGS = "x1,x2,a,b,remark\n1,20,0.5,1,(1)\n3,40,99,0,2\n5,60,0,2,3\n"


def test_a_dataset_is_encoded(write):
    rows = read_dataset(write(ANIMALS), target="kind")
    z = np.sqrt(1.5)
    expected = [
        # mass, its absence, seen, blue, red, no coat, intercept
        [-z, 0, -1, 0, 1, 0, 1],
        [z, 0, 1, 1, 0, 0, 1],
        [0, 1, -1, 0, 0, 1, 1],
        [0, 0, 1, 0, 1, 0, 1],
    ]
    np.testing.assert_allclose(rows.contexts, expected, atol=1e-9)
    assert rows.rewards.tolist() == [[0, 1], [1, 0], [1, 0], [0, 1]]
    assert rows.payoffs is None
    assert rows.notes == (
        "1 row with no 'kind' dropped; row index (unnamed) dropped; numbers standardised (mass); "
        "missing values marked (mass, coat); dates standardised (seen); text one-hot (coat); "
        "constant columns dropped (legs); 7 features with the intercept"
    )


def test_a_frame_gives_the_same_rows_as_its_file(write):
    path = write(ANIMALS)
    frame = pd.read_csv(path, parse_dates=["seen"], dtype={"coat": "category"})
    before = frame.copy()
    from_frame, from_file = (read_dataset(source, target=-1) for source in (frame, path))
    np.testing.assert_array_equal(from_frame.contexts, from_file.contexts)
    np.testing.assert_array_equal(from_frame.rewards, from_file.rewards)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("values", [[1e300, 3e300], [1e-300, 3e-300], [1.5e9, 1.5e9 + 1]])
def test_numbers_of_any_size_are_standardised(values):
    rows = read_dataset(pd.DataFrame({"x": values, "y": [0, 1]}), target="y")
    np.testing.assert_allclose(rows.contexts[:, 0], [-1, 1])


def test_a_fault_in_a_dropped_column_does_not_matter(write):
    assert read_dataset(write(RATINGS), target="b", drop=["remark", "x*"]).contexts.shape == (3, 2)


def test_long_ids_stay_distinct_classes():
    frame = pd.DataFrame({"y": [2**60, 2**60 + 1]})
    assert read_dataset(frame, target="y").rewards.tolist() == [[1, 0], [0, 1]]


def test_payoffs(write):
    rows = read_dataset(write(MUSHROOMS), target=0, header=False, payoffs=PAYOFFS)
    assert rows.rewards.tolist() == [[0, -15], [0, 5], [0, 5]]
    assert rows.classes.tolist() == [1, 0, 0]
    assert rows.counts.tolist() == [[1, 1], [1, 2]]
    assert rows.payoffs[1, 1].tolist() == [5, -35]


@pytest.mark.parametrize(
    ("labels", "keys"), [([1.0, 0.0], ("1", 0)), ([True, False], ("true", "false"))]
)
def test_payoffs_find_classes_however_they_are_spelled(labels, keys):
    payoffs = {"a": dict(zip(keys, (1, 2), strict=True)), "b": dict.fromkeys(keys, 0)}
    rows = read_dataset(pd.DataFrame({"y": labels}), target="y", payoffs=payoffs)
    assert rows.rewards.tolist() == [[1, 0], [2, 0]]
    assert rows.classes is None


@pytest.mark.parametrize(
    ("eat", "message"),
    [
        ({"e": 5, "q": 1}, "payoffs.eat has no reward for the class 'p'"),
        ({"e": 5, "p": []}, "payoffs.eat.p must be finite"),
        ({"e": np.nan, "p": 1}, "payoffs.eat.e must be finite"),
    ],
)
def test_bad_payoffs(eat, message, write):
    with pytest.raises(InputError, match=message):
        read_dataset(write(MUSHROOMS), target=0, header=False, payoffs=PAYOFFS | {"eat": eat})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": ["a", "a"]}, "only one arm"),
        ({"y": [None, None]}, "no row is left"),
        ({"y": np.arange(100) + 0.5}, "not measurements"),
        ({"y": [0, 1], "x": [1, np.inf]}, "row 1, column 'x'.*not finite"),
        ({"y": np.arange(1001) % 2, "id": [f"u{n}" for n in range(1001)]}, "'id' has 1,001"),
    ],
)
def test_bad_datasets(columns, message):
    with pytest.raises(InputError, match=message):
        read_dataset(pd.DataFrame(columns), target="y")


def test_a_table_too_large_to_encode_is_refused_before_it_is_made():
    zones = pd.Categorical(np.arange(600_000) % 1000)
    with pytest.raises(InputError, match=r"4\.5 GiB.*'zone' makes 1,000 features"):
        read_dataset(pd.DataFrame({"zone": zones, "y": np.arange(600_000) % 2}), target="y")


def test_arrays_are_used_without_a_copy():
    contexts, rewards = np.ones((3, 5)), np.eye(3)
    rows = read_rewards(None, contexts=contexts, rewards=rewards)
    assert rows.contexts is contexts
    assert rows.rewards is rewards


def test_other_arrays_are_converted():
    rows = read_rewards(None, contexts=None, rewards=[[0, 1], [2, 3]])
    assert (rows.contexts.tolist(), rows.rewards.dtype) == ([[1], [1]], np.float64)
    frame = pd.DataFrame({"a": [0, 2], "b": [1, 3]})
    rows = read_rewards(None, contexts=np.ones((3, 2)).T, rewards=frame)
    assert rows.rewards.tolist() == [[0, 1], [2, 3]]
    assert rows.contexts.flags.c_contiguous
    assert rows.rewards.flags.c_contiguous


def test_reward_columns_are_used_as_given(write):
    rows = read_rewards(write(RATINGS), contexts="x*", rewards="2:4", missing=[99])
    assert rows.contexts.tolist() == [[1, 20], [5, 60]]
    assert rows.rewards.tolist() == [[0.5, 1], [0, 2]]
    assert rows.notes == "1 row with a missing value dropped"


def test_a_missing_reward_is_refused_by_default(write):
    with pytest.raises(InputError, match=r"line 3, column 'a'.*missing"):
        read_rewards(write(RATINGS.replace("99", "NaN")), contexts=[], rewards=["a", "b"])


@pytest.mark.parametrize(
    ("contexts", "rewards", "message"),
    [
        (None, [[0, 1], [np.nan, 0]], "rewards, row 1, column 0"),
        (None, np.ma.masked_equal([[0, 1], [9, 0]], 9), "rewards, row 1, column 0"),
        ([[1], [np.inf]], np.eye(2), "contexts, row 1, column 0"),
        ([[1]], np.eye(2), "contexts has 1 rows, but rewards has 2"),
        (None, np.ones(3), "2-D"),
        (None, [[1, 2], [3]], "rows of one length"),
        (None, np.eye(2) * 1j, "real numbers"),
        (None, np.ones((3, 1)), "only one arm"),
        (None, ["a", "b"], "`path`"),
    ],
)
def test_bad_arrays(contexts, rewards, message):
    with pytest.raises(InputError, match=message):
        read_rewards(None, contexts=contexts, rewards=rewards)


def test_the_notes_do_not_give_a_position_as_if_it_were_a_count(write):
    rows = read_dataset(write("p,x,k\ne,x,k\ne,b,k\n"), target=0, header=False)
    assert "text one-hot (column 1); constant columns dropped (column 2)" in rows.notes
