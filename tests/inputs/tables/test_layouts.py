"""No arm or row is gained or lost to what programs write around the data."""

import numpy as np
import pandas as pd
import pytest

from fastrl import envs
from fastrl.errors import InputError

PAID = pd.DataFrame({"pay_a": [0, 1, 1, 0, 5], "pay_b": [2, 0, 1, 3, 0]})
ROWS = "who,pay_a,pay_b\nann,0,2\nbob,1,0\n"


def rewards(path, columns="*", **options):
    return envs.Table(path, rewards=columns, **options).load().data.rewards.tolist()


@pytest.mark.parametrize("columns", ["*", ":", "1:", [1, 2]])
def test_an_unnamed_index_is_no_arm(columns, write):
    by_pandas = write(PAID.to_csv())
    by_r = '"pay_a" "pay_b"\n' + "".join(f'"{n + 1}" {a} {b}\n' for n, a, b in PAID.itertuples())
    for path in by_pandas, pd.read_csv(by_pandas), write(by_r, "r.txt"):
        assert rewards(path, columns) == PAID.to_numpy().tolist()


def test_a_named_index_is_an_arm_only_by_name():
    with pytest.raises(InputError, match=r"column 'index' .* counts the rows"):
        rewards(PAID.reset_index())
    assert rewards(PAID.reset_index(), ["index", "pay_b"])[-1] == [4, 0]


@pytest.mark.parametrize("above", ["", "made today\n"])
@pytest.mark.parametrize("separator", ", \t")
def test_a_header_from_savetxt(separator, above, tmp_path):
    path = tmp_path / "paid.txt"
    np.savetxt(path, PAID, delimiter=separator, header=above + separator.join(PAID))
    assert rewards(path, "pay*") == rewards(path, header=False) == PAID.to_numpy().tolist()


def test_a_comment_as_wide_as_the_table_is_no_header(write):
    path = write("# seen in May, by hand\ncoat,kind\nred,fox\ngrey,wolf\n")
    assert envs.Dataset(path, target=-1).load().arms == 2


def test_numbers_are_names_if_the_user_says_so(write):
    path = write("0.5,2.5\n1,0\n0,1\n")
    with pytest.raises(InputError, match="looks like data"):
        rewards(path)
    assert rewards(path, header=True) == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROWS + "TOTAL:,1,2\nnote,0,0\n", "line 4.*totals"),
        (ROWS + "Mean,0.5,1\n", "line 4.*totals"),
        (ROWS + "Subtotal,1,2\ncy,1,1\nSubtotal,1,1\n", "line 4.*totals"),
        (",who,pay_a,pay_b\n0,ann,0,2\n1,Total,0,2\n", "line 3.*totals"),
        (PAID.to_csv(index=False) + "7,6\n", "last row holds the totals"),
        (ROWS + "====,===,===\ncy,1,1\n", "line 4.*ruled line"),
        ("| pay_a | pay_b |\n|:--|--:|\n| 1 | 0 |\n", "line 2.*ruled line"),
    ],
)
def test_rows_that_are_not_data_are_refused(text, message, write):
    with pytest.raises(InputError, match=message):
        rewards(write(text), "pay*")


def test_such_rows_may_be_data(write):
    assert len(rewards(write(ROWS + "total,1,2\ntotal,0,0\n--,1,1\n"), "pay*")) == 5
    assert len(rewards(pd.DataFrame({"a": [1, 0, 0, 0, 0, 1], "b": 0}))) == 6
    assert len(rewards(write(ROWS + "Sum,1,2\n"), "pay*", text="who")) == 3
