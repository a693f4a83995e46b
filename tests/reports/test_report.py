import csv
import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from fastrl.reports import report, tables
from fastrl.reports.terminal import print_summary
from tests.analysis import synthetic

NAMES = ["<b>$x_{", "=1+1", "</script><img src=x>", "[bold]:smile:[/no]"]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

# Runs in the page: clicks a heading twice, and writes what it sees into the title.
PROBE = """<script>addEventListener("load", () => {
  const table = document.querySelector("table");
  const names = () => [...table.tBodies[0].rows].map((row) => row.cells[1].textContent);
  const click = (text) => {
    [...table.tHead.rows[0].cells].find((cell) => cell.textContent === text).click();
    return names();
  };
  document.title = JSON.stringify({
    first: names(), rising: click("sd"), falling: click("sd"),
    drawn: [...document.images].map((image) => image.naturalWidth > 0),
    sweep: document.querySelector("pre").textContent,
    fetched: performance.getEntriesByType("resource").length,
    overflows: document.documentElement.scrollWidth > innerWidth,
  });
})</script>"""


@pytest.fixture(scope="module")
def awkward():
    values = dict(zip(NAMES, [[0, 2000], [1500], [2000, 2013], [3000, 3120]], strict=True))
    return synthetic.results(values, about={"name": "<i>", "text": "name = '</pre><b>'"})


@pytest.fixture(scope="module")
def page(awkward, tmp_path_factory):
    return awkward.report(tmp_path_factory.mktemp("report"))


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_the_page_works_alone_in_a_browser(page, tmp_path):
    probed = tmp_path / "probed.html"
    probed.write_text(page.read_text(encoding="utf-8") + PROBE, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-sync dump-dom"
    flags += " disable-background-networking disable-component-update"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " no-sandbox"
    options = [*(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.check_output(
        [CHROMIUM, *options, probed.as_uri()], encoding="utf-8", timeout=120
    )
    assert json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1])) == {
        "first": NAMES,
        "rising": [NAMES[i] for i in (2, 3, 0, 1)],  # as numbers, and the null last
        "falling": [NAMES[i] for i in (0, 3, 2, 1)],
        "drawn": [True, True],
        "sweep": "name = '</pre><b>'",
        "fetched": 0,
        "overflows": False,
    }


def test_names_stay_text_in_pages(awkward, page):
    for text in page.read_text(encoding="utf-8"), awkward._repr_html_():
        assert "<i>" not in text
        assert all(html.escape(name) in text for name in NAMES)


def test_names_stay_text_in_spreadsheets(page):
    with page.with_name("summary.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["agent"] for row in rows] == [NAMES[0], "'=1+1", *NAMES[2:]]
    assert rows[1]["low"] == ""
    with page.with_name("comparison.csv").open(encoding="utf-8-sig") as file:
        assert float(list(csv.DictReader(file))[-1]["low"]) < 0  # a number is not quoted


def test_names_stay_text_in_the_terminal(awkward, capsys):
    print_summary(awkward.stored)
    printed = capsys.readouterr().out
    assert all(name in printed for name in NAMES)
    print_summary(synthetic.results({"a\x1b[2Jb": [1]}).stored)
    assert "\x1b" not in capsys.readouterr().out


def test_the_terminal_summary_stays_short(capsys):
    print_summary(synthetic.results({f"a{i}": [2000 - i] for i in range(2000)}).stored)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 35
    assert lines[5].startswith("a1999")
    assert lines[-1].startswith("1,975 more rows")


def test_long_tables_are_cut_in_the_page_but_not_in_the_csv(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MAX_ROWS", 3)
    page = synthetic.results({f"a{i}": [i, i + 1] for i in range(5)}).report(tmp_path)
    assert "The best 3 rows are shown; summary.csv has all 5" in page.read_text(encoding="utf-8")
    assert len((tmp_path / "summary.csv").read_bytes().splitlines()) == 6


@pytest.mark.parametrize(
    ("values", "options", "said"),
    [
        ({}, {"about": {"planned": 6}}, "it lacks 6 runs"),
        ({"a": [1, 2]}, {"about": {"planned": 6}}, "it lacks 4 runs"),
        ({"a": [np.nan] * 2, "b": [np.nan]}, {"error": "arm <9>"}, "3 runs: <code>arm &lt;9&gt;"),
        ({"a": [14, 15]}, {"episodic": True}, "no picture of the maze: a made-up run"),
    ],
)
def test_the_report_says_what_is_lacking(values, options, said, tmp_path):
    results = synthetic.results(values, **options)
    print_summary(results.stored)
    assert said in results.report(tmp_path).read_text(encoding="utf-8")


def test_repr_says_what_there_is():
    results = synthetic.results({"a": [1, np.nan]}, error=[None, "x"], about={"planned": 5})
    expected = "2 runs, 1 setting, 1 environment, 1 failed, 3 not yet run"
    assert repr(results) == f"<Results of 'made-up': {expected}>"


def test_numbers_are_written_to_four_digits():
    numbers = [0, 14.0712, -0.012345, 123456.7, 2e-9, np.inf, np.nan]
    written = ["0", "14.07", "-0.01235", "123,457", "2e-09", "inf", "–"]
    assert list(map(tables.number, numbers)) == written


def test_the_terminal_shows_each_blocks_best_in_each_environment(capsys):
    names = [f"{block} {i}" for block in "abcd" for i in range(30)]
    values = {(f"w{w}", name): [i, i + 1] for w in range(9) for i, name in enumerate(names)}
    print_summary(synthetic.results(values).stored)
    _, overall, *environments, _ = capsys.readouterr().out.split("\n\n")
    assert overall.startswith("Over 9 environments") and len(environments) == 9
    assert all(f"\n{block} 0 " in text for block in "abcd" for text in [overall, *environments])


def test_the_terminal_says_when_the_return_tells_nothing(capsys):
    print_summary(synthetic.results({"a": [5], "b": [9]}, episodic=True, env_kind="Own").stored)
    assert 'judged_by = "length"' in capsys.readouterr().out


def test_a_report_of_several_environments_leads_with_the_aggregate(tmp_path):
    values = {(w, a): [i, i + 1, i + 3] for w in "xy" for i, a in ((9, "slow"), (1, "<quick>"))}
    text = synthetic.results(values).report(tmp_path).read_text(encoding="utf-8")
    assert 0 < text.index("<b>&lt;quick&gt;</b> has the best score") < text.index("In <b>x</b>")
    written = {path.name for path in tmp_path.rglob("*")}
    assert written >= {"aggregate.csv", "summary.tex", "aggregate.png", "profile.pdf"}


def test_a_tunings_winners_are_never_folded_away(tmp_path):
    others = [f"Remark {n}." for n in range(10)]
    winners = [f"Winners in table {n}: a" for n in range(9)]
    results = synthetic.results({"a": [1, 2]}, about={"notes": others + winners})
    page = report.write_report(results.stored, tmp_path).read_text(encoding="utf-8")
    in_sight, _, folded = page.partition("2 more notes")
    assert all(note in in_sight and note not in folded for note in winners)
    assert [note for note in others if note in folded] == others[8:]
