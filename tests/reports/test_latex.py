import shutil
import subprocess

import numpy as np
import pytest

from fastrl.reports.latex_text import escaped, estimate
from tests.analysis import synthetic

NAMES = [r"\input{x}", "[a]_b & 5%", '*#$^~<|>"`', "α≤ℵ--é", "満足化 þ", "<tables>", "x" * 120]


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((21.853, 19.951, 24.04), "21.9^{+2.2}_{-1.9}"),
        ((12345.6, 11900, 12901), "12{,}350^{+560}_{-450}"),
        ((0.012345, 0.0121, 0.0126), "0.01235^{+0.00026}_{-0.00025}"),
        ((-0.001, -1, 1), "0.0^{+1.0}_{-1.0}"),
        ((2.5e-9, 2e-9, 3.2e-9), r"2.50^{+0.70}_{-0.50} \times 10^{-9}"),
        ((14, 14, 14), "14.00"),
        ((123456.7, np.nan, np.nan), "123{,}457"),
    ],
)
def test_numbers_are_rounded_to_two_digits_of_their_interval(numbers, text):
    assert estimate(*numbers) == f"${text}$"


def test_names_stay_text():
    assert escaped(NAMES[0]) == r"\textbackslash{}input\{x\}"
    assert escaped(NAMES[1] + "\n") == r"{[}a]\_b \& 5\% "


def test_the_table_marks_the_best_and_means_that_leave_runs_out():
    values = {"a_1": [1, np.nan], "b": [5, 5], "c": [np.nan, np.nan]}
    table = synthetic.results(values, error=[None, "x", None, None, "x", "x"]).to_latex()
    rows = [line.removesuffix(r" \\[3pt]") for line in table.splitlines() if "pt]" in line]
    assert rows == [r"a\_1 & $1.000$\,\dag", r"b & $\mathbf{5.000}$", "c & --"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:no installed font")
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
@pytest.mark.parametrize("file", ["summary.tex", "paper.tex"])
def test_the_summary_compiles_alone_and_inside_a_paper(file, tmp_path):
    names = NAMES if file == "summary.tex" else NAMES[:4]
    values = {(world, a): [i, 2 * i + 1] for world in names[:4] for i, a in enumerate(names)}
    synthetic.results(values).report(tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{summary}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", file]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout
