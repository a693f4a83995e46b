"""Random tables, written in a random mix of the accepted forms, read back as they were."""

import csv
import gzip
import io
import random
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from fastrl.inputs.tables import read_table

WORDS = ["oak", "None", "two words", "a,b", "x;y", 'say "hi"', "bar|code", "Zürich", "林"]
DATES = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y", "%Y年%m月%d日"]


def numbers(rng, rows, decimal):
    values = [rng.randint(-(10**7), 10**7) / 100 for _ in range(rows)]
    spelling = rng.choice(["{:.2f}", "{:+.2f}", "{:,.2f}", "{:.9e}", "{:.2f} kg", "{:.2f}m"])
    marks = str.maketrans(".,", ",." if decimal == "," else ".,")
    return values, [spelling.format(value).translate(marks) for value in values]


def dates(rng, rows, _):
    start, spelling = datetime(2021, 3, 25, tzinfo=UTC), rng.choice(DATES)
    # The first shows whether the day or the month comes first.
    values = [start + timedelta(rng.randrange(900) * bool(row)) for row in range(rows)]
    parts = spelling.encode("unicode_escape").decode()  # strftime is only portable in ASCII
    return values, [value.strftime(parts).encode().decode("unicode_escape") for value in values]


def words(rng, rows, _):
    values = rng.choices(WORDS, k=rows)
    return values, list(values)


@pytest.mark.parametrize("seed", range(100))
def test_a_table_reads_back(seed, tmp_path):
    rng = random.Random(seed)
    rows, decimal, header = rng.randint(4, 25), rng.choice(".,"), rng.random() < 0.8
    kinds = [numbers, *rng.choices([numbers, dates, words], k=rng.randint(1, 4))]
    values, cells = zip(*(kind(rng, rows, decimal) for kind in kinds), strict=True)
    for column, texts in zip(values[1:], cells[1:], strict=True):
        gap = rng.randrange(1, rows)
        column[gap], texts[gap] = None, rng.choice(["", "?", "NA", "null"])
    names = [f"field_{letter}" for letter in "abcde"[: len(kinds)]]

    text = io.StringIO()
    ending = rng.choice(["\n", "\r\n", "\r"])
    text.write(rng.choice(["", "# a remark" + ending, "Report" + 2 * ending]))
    separator = rng.choice(",;\t| ")
    # Between spaces, an empty cell needs its quotes.
    quoting = csv.QUOTE_ALL if separator == " " or rng.random() < 0.5 else csv.QUOTE_MINIMAL
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    for row in [names] * header + list(zip(*cells, strict=True)):
        writer.writerow(row)
        text.write(ending * (rng.random() < 0.1))
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "gb18030"])
    content = text.getvalue().encode(encoding)
    path = tmp_path / rng.choice(["table.csv", "table.txt.gz"])
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)

    table = read_table(path, header=header and None, encoding=encoding.removesuffix("-sig"))
    assert list(table) == (names if header else [str(n) for n in range(len(kinds))])
    for (_, found), expected in zip(table.items(), values, strict=True):
        assert [None if pd.isna(cell) else cell for cell in found] == expected
