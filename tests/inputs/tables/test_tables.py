import gzip

import numpy as np
import pandas as pd
import pytest

from fastrl.errors import InputError
from fastrl.inputs import files
from fastrl.inputs.tables import delimited, read_table
from fastrl.inputs.tables.table import open_table

PLAIN = "size,mass,kind\n1.5,-1200,red\n2.25,30,blue\n3,4,red\n"
CELLS = [[1.5, -1200, "red"], [2.25, 30, "blue"], [3, 4, "red"]]


def column_of(write, *cells, separator=",", **options):
    text = f"x{separator}id\n" + "".join(f'"{cell}"{separator}a\n' for cell in cells)
    return read_table(write(text), **options)["x"]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "|"),
        PLAIN.replace(",", " , "),
        PLAIN.replace(",", "   ").replace("\n", " \n  "),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", " ").replace(".", ","),
        PLAIN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        PLAIN.replace("-1200", '"-1,200"'),
        PLAIN.replace("-1200", "−1 200").replace("30", "３０"),
        PLAIN.replace("2.25", "+225E-2"),
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("red\n", "red,\n"),
        PLAIN.replace("\n", "\n\n") + ",,\n  \n",
        "Stock report,,\n,,\n" + PLAIN,
        "Stock, as counted\n\n" + PLAIN,
        "# exported today\n# from stores a, b\n" + PLAIN,
        "sep=;\n" + PLAIN.replace(",", ";"),
    ],
)
def test_forms_of_the_same_table(text, write):
    table = read_table(write(text))
    assert table.columns.tolist() == ["size", "mass", "kind"]
    assert table.to_numpy().tolist() == CELLS


def test_parquet_gzip_and_frames_are_read_alike(tmp_path):
    frame = pd.DataFrame(CELLS, columns=["size", "mass", "kind"], index=[7, 7, 2])
    frame.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(PLAIN.encode()))
    sources = [frame, frame.astype(object), frame.convert_dtypes(), *tmp_path.iterdir()]
    for source in sources:
        assert read_table(source).to_numpy().tolist() == CELLS


def test_without_a_header_no_row_is_lost(write):
    table = read_table(write("# note\n1,5;;\n2,5;3;4\n"), header=False)
    assert table["0"].to_dict() == {2: 1.5, 3: 2.5}


def test_commas_inside_numbers_or_quotes_are_no_separators(write):
    for text in "1,5|a\n2,5|b\n", '1.5 "a"\n2.5 "b"\n', '1.5 "a, c"\n2.5 "b, c"\n':
        assert read_table(write(text), header=False)["0"].tolist() == [1.5, 2.5]


def test_rows_keep_their_lines_across_chunks(write, monkeypatch):
    monkeypatch.setattr(delimited, "_CHUNK_CELLS", 1)
    table = read_table(
        write('n,text\n0,"two\nlines"\n\n' + "".join(f"{n},a\n" for n in range(5, 999)))
    )
    assert table["n"].to_dict() == {2: 0} | {n: n for n in range(5, 999)}


@pytest.mark.parametrize("names", ["0,1,2", "400,450,class"])
def test_numbers_may_name_columns(names, write):
    assert len(read_table(write(f"{names}\n3,4,a\n5,6,a\n"))) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n\n3\n4,5\n", "line 4.*has 1 cell,"),
        ("a,b\n1,2\n3,4,5\n4,5\n", "line 3.*has 3 cells"),
        ('a,b\n1,2\n3,"4\n5,6\n', "line 3: a quote"),
        ("5,x\n2,x\n7,y\n", "line 1: this looks like data"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "line 4.*totals"),
        ("Title\n\na,b\n1,2\n3,#DIV/0!\n", "line 5, column 'b': '#DIV/0!' is not a number"),
        ("a,b\n1,(2.5)\n3,(2.5)\n4,5\n", r"line 2.*'\(2.5\)' is not a number"),
        ("a,b\n1,2\n3,-inf\n", "line 3.*not finite"),
        ('a,b\n1,2\n3,"1,234"\n', "line 3.*'1,234' may have a decimal mark or a thousands"),
        ("a;b\n1;1.234\n", "line 2.*'1.234' may have a decimal mark or a thousands"),
        ("a,b\n1,01/01/2024\n2,01/02/2024\n", "line 3.*day or the month first"),
        ("a,b\n1,13/01/2024\n2,01/13/2024\n", "line 3.*day or the month first"),
        ("a,b\n1,2024-01-31\n2,2024-02-31\n", "line 3.*is not a date"),
    ],
)
def test_doubtful_tables_are_refused_with_the_line(text, message, write):
    with pytest.raises(InputError, match=message):
        read_table(write(text))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", None, "cannot read"),
        ("a.csv", "é,b".encode("cp1252"), "not UTF-8"),
        ("a.csv.gz", b"a,b", "cannot read"),
        ("a.parquet", b"a,b", "as Parquet"),
        ("a.xlsx", b"PK", "save the table as CSV"),
    ],
)
def test_unreadable_files(name, content, message, tmp_path):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_TABLE_CELLS"])
def test_limits(limit, write, monkeypatch):
    monkeypatch.setattr(files, limit, 10)
    with pytest.raises(InputError, match="limit"):
        read_table(write(PLAIN))


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-31", "2024-02-01 15:30"),
        ("2024-01-31T09:00:00+09:00", "2024-02-01T15:30:00.000Z"),
        ("2024/1/31", "2024/2/1 15:30"),
        ("31/01/2024", "01/02/2024 15:30:00"),
        ("1/31/24", "2/1/24 3:30 PM"),
        ("31.01.2024", "1.2.2024 15:30"),
        ("31 Jan 2024", "February 1, 2024 15:30"),
    ],
)
def test_spellings_of_dates(cells, write):
    dates = column_of(write, *cells).dt.strftime("%F %R")
    assert dates.tolist() == ["2024-01-31 00:00", "2024-02-01 15:30"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("12 kg", "3.5 kg"), [12, 3.5]),
        (("$1,200.50", "-$3"), [1200.5, -3]),
        (("50%", "25%"), [0.5, 0.25]),
        (("2", "4", "more", "more"), ["2", "4", "more", "more"]),
        (("1st", "2nd"), ["1st", "2nd"]),
        (("1.2.3", "1.2.10"), ["1.2.3", "1.2.10"]),
        (("yes", "Yes", "yes", "YES.", "no"), ["yes", "yes", "yes", "yes", "no"]),
        (("AA", "Aa", "aa", "a", "A"), ["AA", "Aa", "aa", "a", "A"]),
        (("é", "e\u0301"), ["é", "é"]),
    ],
)
def test_kinds_of_column(cells, expected, write):
    assert column_of(write, *cells).tolist() == expected


def test_missing_marks(write):
    cells = column_of(write, "", "?", "NA", " n/a", "99.0", "-", "1", missing=[99, "-"])
    np.testing.assert_array_equal(cells, [np.nan] * 6 + [1])
    stored = read_table(pd.DataFrame({"x": np.float32([-9.9, 1])}), missing=["-9.9"])
    np.testing.assert_array_equal(stored["x"], [np.nan, 1])


def test_a_cell_holding_a_list_is_refused():
    with pytest.raises(InputError, match=r"row 0, column 'x'.*several values"):
        read_table(pd.DataFrame({"x": [[1, 2], [3, 4]]}))


@pytest.mark.parametrize(
    ("wanted", "names"),
    [
        ("x*", ["x1", "X2"]),
        ("1:3", ["X2", "Body Mass"]),
        ("-2:", ["y", "y"]),
        (["body_mass", 0, "x1"], ["Body Mass", "x1"]),
        ("y", "2 columns named 'y'"),
        ("bodymas", "did you mean"),
        (5, "no column 5"),
        ("2:9", "no column 8"),
        ("z*", "matches 'z"),
    ],
)
def test_selecting_columns(wanted, names, write):
    table = open_table(write("x1,X2,Body Mass,y,y\n1,2,3,4,5\n"))
    if isinstance(names, str):
        with pytest.raises(InputError, match=names):
            table.select(wanted, "contexts")
    else:
        assert [column.name for column in table.select(wanted, "contexts")] == names
