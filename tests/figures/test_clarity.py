"""Nothing in a figure is unnamed, recoloured or covered."""

from dataclasses import replace
from io import BytesIO

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from fastrl.errors import InputError
from fastrl.figures.drawing import standard_figures
from tests.analysis import synthetic

from .test_figures import legend

CELLS = [(rate, bias) for rate in (1, 2, 3) for bias in (1, 2, 3)]


def two_blocks(worlds="x"):
    """Block a is the better in world x, and b in the others."""
    keys = [(world, block, *cell) for world in worlds for block in "ab" for cell in CELLS]
    values = {
        (world, f"{block} rate={rate} bias={bias}"): np.array([0, 0.5])
        + (rate + 3 * bias + 20 * ((block == "b") == (world == "x")))
        for world, block, rate, bias in keys
    }
    return synthetic.results(values, {"rate": [k[2] for k in keys], "bias": [k[3] for k in keys]})


def titles(ax):
    return [
        panel.get_title("left") for panel in ax.figure.axes if panel.get_label() != "<colorbar>"
    ]


def test_an_agent_has_one_colour_in_every_panel_and_figure():
    results, seen = two_blocks("xy"), {"a": set(), "b": set()}
    axes = dict(standard_figures(results.stored))
    assert list(axes)[:3] == ["aggregate", "profile", "curves"]
    for figure in (ax.figure for ax in [*axes.values(), results.plot(agent="b", kind="curves")]):
        for panel in filter(lambda ax: ax.get_legend(), figure.axes):
            for name, handle in zip(legend(panel), panel.get_legend().legend_handles, strict=True):
                seen.get(name[0], set()).add(to_hex(handle.get_color()))
    assert len(seen["a"]) == len(seen["b"]) == 1 and seen["a"] != seen["b"]


def test_a_setting_keeps_its_own_colour_along_a_parameter_of_the_environment():
    values = {(f"arms {n}", f"a k={k}"): [n, k] for n in (2, 4) for k in (1, 2)}
    values |= {(f"arms {n}", "b"): [1, 2] for n in (2, 4)}
    results = synthetic.results(values, {"env_arms": [2, 2, 4, 4, 2, 4], "k": [1, 2, 1, 2, 0, 0]})
    curves, lines = (
        {line.get_label(): line.get_color() for line in ax.lines}
        for ax in (results.plot(), results.plot(x="env_arms"))
    )
    assert curves == lines and len(set(lines.values())) == 3


def test_a_heat_map_has_a_panel_for_each_block_on_one_scale():
    results = two_blocks()
    ax = results.plot(x="rate", y="bias")
    assert titles(ax) == ["a", "b"]
    first, second = (panel.images[0] for panel in ax.figure.axes[:2])
    np.testing.assert_allclose(second.get_array() - first.get_array(), 20)
    assert first.get_clim() == second.get_clim() == (4.25, 32.25)
    assert titles(results.plot(x="rate", y="bias", agent="b")) == ["b"]
    with pytest.raises(InputError, match="agent="):
        results.plot(x="rate", y="bias", ax=Figure().subplots())
    with pytest.raises(InputError, match="no agent 'c'"):
        results.plot(agent="c")


@pytest.mark.parametrize("layout", ["own", "constrained", None])
def test_a_legend_lies_clear_of_the_axes_and_inside_the_figure(layout):
    given = None if layout == "own" else Figure(layout=layout).subplots()
    ax = two_blocks().plot(x="rate", ax=given)
    ax.figure.draw_without_rendering()
    box = ax.get_legend().get_window_extent()
    assert 0 <= box.y0 < box.y1 < min(text.get_window_extent().y0 for text in ax.texts)
    assert box.y1 < ax.xaxis.get_tightbbox().y0 and box.x1 <= ax.figure.bbox.x1


def test_a_word_is_named_by_its_parameter():
    values = {f"rs {i}": [i, i + 1] for i in range(4)}
    words = {"aleph": [np.nan, np.nan, 0.5, 0.5], "aleph_rule": ["oracle", "oracle", None, None]}
    results = synthetic.results(values, words | {"k": [1, 2, 1, 2]})
    assert legend(results.plot(x="k")) == ["rs aleph=0.5", "rs aleph=oracle"]
    ax = results.plot(x="aleph", y="k")
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.5", "oracle"]
    np.testing.assert_array_equal(ax.images[0].get_array(), [[2.5, 0.5], [3.5, 1.5]])


def test_panels_keep_the_names_of_their_environments():
    worlds = ["iris", "wine", "arms 2", "arms 4"]
    parameters = {"env_arms": [np.nan, np.nan, 2, 4], "env_target": ["class", "y", None, None]}
    results = synthetic.results({(world, "a"): [1, 2] for world in worlds}, parameters)
    assert titles(results.plot(x="env_arms")) == ["iris", "wine", "arms"]
    assert [name for name, _ in standard_figures(results.stored)] == ["curves", "distribution"]


def test_tuned_parameters_and_files_are_no_axes():
    values = {(f"table {i}", "a"): [1, 2] for i in range(4)}
    results = synthetic.results(values, {"k": [1, 2, 3, 4], "env_target": list("pqrs")})
    environments = results.stored.schema.environments
    environments |= {n: replace(e, columns={"path": n}) for n, e in environments.items()}
    assert [name for name, _ in standard_figures(results.stored)] == ["curves", "distribution"]


def test_a_measure_without_a_direction_has_no_best():
    results = two_blocks()
    mine = -results.runs["regret"]
    assert not results.plot(mine, "rate", "bias").patches
    [outline] = results.plot(mine, "rate", "bias", better="lower").patches
    assert tuple(outline.get_center()) == (2, 2)


def test_the_profile_is_the_share_of_runs_that_score_as_well():
    values = {("x", "a"): [1, 3], ("x", "b"): [4, 8], ("y", "a"): [10, 10], ("y", "b"): [5, 50]}
    line = synthetic.results(values).plot(kind="profile", baseline="a").lines[1]
    np.testing.assert_allclose(line.get_xydata()[1:5], [[0.5, 0.25], [2, 0.5], [4, 0.75], [5, 1]])


def test_a_pdf_has_truetype_fonts():
    before = matplotlib.rcParams["pdf.fonttype"]
    synthetic.results({"a": [1, 2]}).plot().figure.savefig(file := BytesIO(), format="pdf")
    assert b"/FontFile2" in file.getvalue() and b"/Type3" not in file.getvalue()
    assert matplotlib.rcParams["pdf.fonttype"] == before
