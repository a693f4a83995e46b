import gzip
import sys

import pytest

from fastrl import envs
from fastrl.errors import InputError
from fastrl.inputs.tables import read_table

ARFF = """\
% Birds
@RELATION birds
@ATTRIBUTE 'wing span' REAL
@ATTRIBUTE ring {1, 2}
@ATTRIBUTE kind {'barn owl', None}
@DATA
0.9,2,'barn owl'
% seen twice
?,1,None
0.3,?,None
"""
LIBSVM = "# made up\n+1 1:0.5 3:-2\n-1 2:4 # a remark\n+1\n"


def test_arff(write):
    table = read_table(write(ARFF, "birds.txt")).astype(object).fillna("gap")
    assert list(table) == ["wing span", "ring", "kind"]
    expected = [[0.9, "2", "barn owl"], ["gap", "1", "None"], [0.3, "gap", "None"]]
    assert table.to_numpy().tolist() == expected


def test_libsvm(write, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(LIBSVM.encode()))
    for path in write(LIBSVM, "a1a"), tmp_path / "a.gz":
        expected = [[1, 0.5, 0, -2], [-1, 0, 4, 0], [1, 0, 0, 0]]
        assert read_table(path).to_numpy().tolist() == expected


def test_scikit_learn_is_optional(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.datasets", None)
    with pytest.raises(InputError, match=r"LIBSVM.*pip install scikit-learn"):
        read_table(write(LIBSVM))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF.replace("REAL", "STRING"), "as ARFF"),
        (ARFF.replace("None", "Möwe"), "as ARFF"),
        (ARFF + "{0 1.5, 2 None}\n", "as ARFF"),
        (ARFF + "0.1,1\n", "as ARFF"),
        (ARFF + "0.1,1,crow\n", "as ARFF.*crow"),
        (ARFF[: ARFF.index("@DATA")], "as ARFF"),
        (ARFF + "0.1,1,None,7\n", "line 11: this ARFF row has more cells"),
        ("1 2:0.5 1:3\n", "as LIBSVM"),
        ("1,2 1:0.5\n", "as LIBSVM.*one label"),
        ("1 900000000:0.5\n", "limit"),
        ("1 | height:1.5 tall\n-1 | height:0.5\n", "Vowpal Wabbit.*save it as CSV"),
        ("2:-1:0.25 |user red hat\n1:0:0.5 |user blue\n", "Vowpal Wabbit"),
        ("7::Up (2009)::Comedy|Family\n8::Heat, The::Crime\n", "'::'.*replace each with a tab"),
    ],
)
def test_other_forms_are_refused_by_name(text, message, write):
    with pytest.raises(InputError, match=message):
        read_table(write(text), header=False)


def test_bars_that_open_groups_of_pairs_are_no_separators(write):
    path = write("9001 17 1 |user 1:0.5 |17 1:2\n9002 18 0 |user 1:0.1 |17 1:2\n")
    table = read_table(path, header=False, text="3:")
    assert table[["1", "2"]].to_numpy().tolist() == [[17, 1], [18, 0]]


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
def test_an_encoding_is_given_and_never_guessed(encoding, tmp_path):
    path = tmp_path / "moves.csv"
    path.write_text("s,a,next,p,r,done\n家,歩く,駅,1,0,1\n家,走る,駅,1,2,1\n", encoding)
    for kind, options in (
        (envs.Dataset, {"target": "a"}),
        (envs.Table, {"rewards": ["p", "r"]}),
        (envs.Log, {"arm": "a", "reward": "r"}),
        (envs.MDP, {"start": "家"}),
    ):
        with pytest.raises(InputError, match=r"not UTF-8 text.*`encoding = "):
            kind(path, **options).load()
        problem = kind(path, encoding=encoding, **options).load()
        assert (problem.actions if kind is envs.MDP else problem.arms) == 2


@pytest.mark.parametrize("encoding", ["ansi-ish", "hex", "a\0"])
def test_an_unknown_encoding(encoding, write):
    with pytest.raises(InputError, match="not one of Python's text encodings"):
        read_table(write("a,b\n1,2\n"), encoding=encoding)
