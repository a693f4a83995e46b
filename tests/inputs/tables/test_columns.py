"""Labels stay as they were typed, and quantities do not turn into categories unasked."""

import pandas as pd
import pytest

from fastrl import envs
from fastrl.errors import InputError
from fastrl.inputs.tables import read_table
from fastrl.inputs.tables.table import open_table

APART = [
    ("None", "some"),
    ("0", "None"),
    ("2.1", "2.10"),
    ("3,1", "3,10"),
    ("07", "7"),
    ("1", "1.000"),
    ("1000", "1e3"),
]


@pytest.fixture
def column(write):
    def column(*cells):
        return write("x,y\n" + "".join(f'"{cell}",{n % 2}\n' for n, cell in enumerate(cells)))

    return column


@pytest.mark.parametrize("labels", APART)
def test_classes_and_arms_that_differ_as_typed_stay_apart(labels, column):
    frame = pd.DataFrame({"x": labels * 2, "y": [0, 1] * 2})
    for path in column(*labels * 2), frame, frame.astype({"x": "category"}):
        assert envs.Dataset(path, target="x").load().data.rewards.tolist() == [[1, 0], [0, 1]] * 2
        assert envs.Log(path, arm="x", reward="y").load().arms == 2


@pytest.mark.parametrize("labels", APART)
def test_so_do_states_and_actions(labels, write):
    rows = [f'"{s}","{a}","{a}",1,0,{s != a}\n' for s in labels for a in labels]
    table = envs.MDP(write("s,a,next,p,r,done\n" + "".join(rows)), start=labels[1]).load().table
    assert (table.after.tolist(), table.starts.tolist()) == ([0, 1, 0, 1], [1])


def test_numbered_labels_are_in_order_of_value_and_whole_ones_have_one_name(column):
    labels = open_table(column("10", "2.0", "-0.0", "2", "0", "2.5", "NA")).columns[0].labels()
    assert labels.names == ("0", "2", "2.5", "10")
    assert labels.codes.tolist() == [3, 1, 0, 1, 0, 2, -1]


@pytest.mark.parametrize("keys", [("2.1", "2.10"), ("2.10", "2.1")])
def test_a_payoff_goes_to_the_class_of_its_own_spelling(keys, column):
    payoffs = {"act": {key: len(key) for key in keys} | {"5": 1}}
    payoffs["wait"] = dict.fromkeys(payoffs["act"], 0)
    rows = envs.Dataset(column("2.1", "5"), target="x", payoffs=payoffs).load().data
    assert rows.rewards[:, 0].tolist() == [3, 1]


def test_none_is_missing_among_numbers_and_where_the_user_says_so(column):
    assert read_table(column("1,5", "None", "2"))["x"].isna().tolist() == [False, True, False]
    assert envs.Dataset(column("a", "None", "b"), target="x", missing="None").load().rows == 2


def test_a_spreadsheets_error_is_no_label(column):
    with pytest.raises(InputError, match=r"line 3.*'#REF!' is a spreadsheet's error"):
        envs.Dataset(column("a", "#REF!", "b"), target="x").load()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("8個", "12個"), [8, 12]),
        (("2.5cm", "10cm"), [2.5, 10]),
        (("'4.5'", "'-1'"), [4.5, -1]),
        (("'oak'", "oak", "'elm'"), ["oak", "oak", "elm"]),
        (("2023年12月5日",), [pd.Timestamp("2023-12-05", tz="UTC")]),
    ],
)
def test_quantities_in_other_spellings(cells, expected, column):
    assert read_table(column(*cells))["x"].tolist() == expected


@pytest.mark.parametrize(
    "cells",
    [
        ("4", "5", "-", "-"),
        ("4", "5", ".", "."),
        ("4", "5", "n.a.", "n.a."),
        ("90210", "10001", "SW1A"),
        ("2kg", "300g", "1.5t"),
        ("USD 4", "USD 7.5"),
        ("₹40", "₹75"),
        ("2023-11", "2023-12"),
        ("2023-Q1", "2023-Q2"),
        ("Mar 2023", "Apr 2023"),
        ("3 mars 2023", "5 avril 2023"),
        ("4:0.5", "7:0.25"),
        ("age:31 km:2.5", "age:40 km:1"),
    ],
)
def test_what_may_be_quantities_is_text_only_on_request(cells, column):
    with pytest.raises(InputError, match=r"line \d, column 'x'.*list it in `text`"):
        read_table(column(*cells))
    assert read_table(column(*cells), text="x")["x"].tolist() == list(cells)


@pytest.mark.parametrize(
    "cells",
    [("u1", "u2"), ("zone 1", "zone 2"), ("3A", "3B"), ("<20", "20-29", "30+"), ("v1.2", "v1.3")],
)
def test_codes_with_digits_are_text(cells, column):
    assert read_table(column(*cells))["x"].tolist() == list(cells)


def test_text_is_taken_exactly_as_typed(column):
    path = column("1", "1.0", "NA", "Red", "RED", "")
    assert envs.Dataset(path, target="x", text="x").load().arms == 5
    path = column("10", "20", "30", "10")
    assert envs.Dataset(path, target="y", text="x").load().features == 4
    assert envs.Log(path, arm="y", reward="x", text="y").load().arms == 2
    with pytest.raises(InputError, match="rewards must be numbers, but `text` lists column 'x'"):
        envs.Table(path, rewards="*", text="x").load()
    with pytest.raises(InputError, match=r"text: .* has no column 'z'"):
        envs.Log(path, arm="y", reward="x", text="z").load()
