import warnings
from io import BytesIO

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from fastrl.figures import plot_maze, style
from fastrl.figures.drawing import save_figures
from fastrl.inputs.mazes.grids import read_maze
from tests.analysis import synthetic

AWKWARD = ["<b>$x_{", "=1+1", "_hidden", r"$\nonsense$", "../up"]
TWO_WORLDS = {("x", "a"): [1, 2], ("x", "b"): [5, 7], ("y", "a"): [90, 95], ("y", "b"): [70, 71]}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def own_axes():
    return Figure().subplots()


# The interval is 6 ± 4.302653 * 4 / sqrt(3), and regret is never negative.
@pytest.mark.parametrize(("band", "edges"), [("range", (2, 10)), ("interval", (0, 15.936551))])
def test_curves_show_the_mean_and_its_band(band, edges):
    ax = synthetic.results({"a": [2, 6, 10]}, about={"band": band}).plot()
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [[25, 3], [100, 6]])
    outline = ax.collections[0].get_paths()[0].vertices
    at_end = outline[outline[:, 0] == 100, 1]
    assert (at_end.min(), at_end.max()) == pytest.approx(edges)


def test_episodes_are_drawn_on_logarithmic_axes():
    ax = synthetic.results({"a": [14, 15]}, episodic=True, points=[1, 10, 1000]).plot()
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_xlabel()) == ("log", "log", "Episodes")


@pytest.mark.parametrize(
    ("across", "up", "labels"),
    [(2, 1, ("Steps", "Cumulative regret")), (12, 1, ("rate", "Cumulative regret")),
     (5, 4, ("rate", "bias"))],
)  # fmt: skip
def test_the_figure_follows_the_shape_of_the_sweep(across, up, labels):
    ax = synthetic.grid(across, up).plot()
    assert (ax.get_xlabel(), ax.get_ylabel()) == labels


def test_sensitivity_has_a_line_for_each_value_of_the_other_parameter():
    results = synthetic.grid(5, 2)
    ax = results.plot(x="rate", ax=(given := own_axes()))
    assert ax is given
    assert (legend(ax), ax.get_xscale()) == (["learner bias=0", "learner bias=1"], "log")
    expected = results.summary().query("bias == 1")[["rate", "mean"]]
    np.testing.assert_allclose(ax.lines[1].get_xydata(), expected)


def test_a_setting_without_the_parameter_is_a_level():
    values = {"a k=1": [1, 2], "a k=2": [3, 4], "baseline": [8, 10]}
    ax = synthetic.results(values, {"k": [1, 2, np.nan]}).plot(x="k")
    assert (legend(ax), list(ax.lines[1].get_ydata())) == (["a", "baseline"], [9, 9])


def test_heat_map_cells_hold_the_means():
    results = synthetic.grid(5, 3)
    expected = results.summary().pivot(index="bias", columns="rate", values="mean")
    np.testing.assert_allclose(results.plot(x="rate", y="bias").images[0].get_array(), expected)


def test_each_environment_in_a_heat_map_has_its_best_outlined():
    parameters = {"k": [1, 2, 1, 2], "env_arms": [2, 2, 8, 8]}
    values = {(world, f"one {agent}"): found for (world, agent), found in TWO_WORLDS.items()}
    ax = synthetic.results(values, parameters).plot(x="k", y="env_arms")
    assert sorted(tuple(patch.get_center()) for patch in ax.patches) == [(0, 0), (1, 1)]


def test_words_can_be_axes():
    values = {f"a {i}": [i, i + 2] for i in range(4)}
    results = synthetic.results(values, {"rule": list("ppqq"), "on": [True, False] * 2})
    ax = results.plot(x="rule", y="on")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["true", "false"]
    np.testing.assert_array_equal(ax.images[0].get_array(), [[1, 3], [2, 4]])
    assert legend(results.plot(x="rule")) == ["a on=false", "a on=true"]


def test_two_thousand_settings_stay_legible_and_keep_their_baseline():
    values = {f"learner {i}": [i, i + 1] for i in range(2000)} | {"baseline": [700, 900]}
    results = synthetic.results(values, chunk=5000)
    names = legend(results.plot(kind="curves"))
    assert names[0] == "learner 0"
    assert names[-2:] == ["baseline", "150 of 1,996 other settings"]
    rows = [label.get_text() for label in results.plot(kind="distribution").get_yticklabels()]
    assert (len(rows), rows[-1]) == (20, "#2001  learner 1999")
    assert any(row.endswith("baseline") for row in rows)


def test_environments_are_never_pooled():
    results = synthetic.results(TWO_WORLDS)
    panels = results.plot().figure.axes
    assert [ax.get_title("left") for ax in panels] == ["x", "y"]
    assert [ax.lines[0].get_ydata()[-1] for ax in panels] == [1.5, 92.5]
    assert legend(results.plot(ax=own_axes())) == ["a in x", "b in x", "a in y", "b in y"]
    assert results.plot(environment="y").lines[1].get_ydata()[-1] == 70.5


def test_a_parameter_of_the_environment_can_be_an_axis():
    ax = synthetic.results(TWO_WORLDS, {"env_arms": [2, 2, 8, 8]}).plot(x="env_arms")
    assert len(ax.figure.axes) == 1
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), [[2, 1.5], [8, 92.5]])


@pytest.mark.parametrize("options", [{}, {"kind": "distribution"}, {"x": "$k_{"}])
def test_names_stay_text(options):
    values = {name: [i, i + 1] for i, name in enumerate(AWKWARD)}
    ax = synthetic.results(values, {"$k_{": AWKWARD}).plot(**options)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture := BytesIO(), format="svg")
    for name in AWKWARD:
        escaped = name.replace("<", "&lt;").replace(">", "&gt;")
        assert f">{escaped}</text>" in picture.getvalue().decode()


def test_japanese_is_drawn_where_there_is_a_font_for_it():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        ax = synthetic.results({"満足化": [1, 2]}).plot()
        if any("no installed font" in str(warning.message) for warning in caught):
            pytest.skip("this system has no Japanese font")
        for kind in "png", "pdf":
            ax.figure.savefig(BytesIO(), format=kind)
    assert not [warning for warning in caught if "Glyph" in str(warning.message)]


def test_saved_figures_have_safe_names_and_leave_matplotlib_alone(tmp_path):
    before = dict.copy(matplotlib.rcParams)
    values = {f"a {i}": [i, i + 1] for i in range(3)}
    paths = save_figures(synthetic.results(values, {"../k": [1, 2, 3]}).stored, tmp_path)
    assert [path.stem for path in paths] == ["curves", "sensitivity-___k", "distribution"]
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in paths)
    assert dict.copy(matplotlib.rcParams) == before


@pytest.mark.parametrize("result", [[5], [5, 5], [0, 0], [np.nan, np.nan], [np.nan, 3]])
@pytest.mark.filterwarnings("error")
def test_thin_results_still_make_figures(result, tmp_path):
    values = {f"a {i}": result for i in range(9)}
    parameters = {"x": [1, 2, 3] * 3, "y": np.repeat([1, 2, 3], 3)}
    results = synthetic.results(values, parameters, episodic=True, points=[100])
    assert len(save_figures(results.stored, tmp_path)) == 5


def test_axes_show_themselves_in_a_notebook():
    [ax] = style.panels(1)
    assert ax._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "rat"}, "did you mean 'rate'"),
        ({"kind": "heat"}, "did you mean 'heatmap'"),
        ({"kind": "heatmap", "x": "rate"}, "takes x and y"),
        ({"x": "rate", "y": "rate"}, "two parameters"),
        ({"environment": "word"}, "did you mean 'world'"),
        ({"measure": "total_steps", "kind": "curves"}, "no curve"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        synthetic.grid(2, 2).plot(**options)


@pytest.mark.parametrize(
    ("actions", "path", "outcome"),
    [([3, 1, 0, 3, 0], [(0, 0), (1, 0), (1, 1), (2, 1)], "3 steps"),
     ([3, 2, 0, 3, 0], [(0, 0), (1, 0), (0, 0)], "never arrives")],
)  # fmt: skip
def test_the_maze_shows_the_greedy_path(actions, path, outcome):
    plot_maze.draw(ax := own_axes(), read_maze("S..\n#.G"), 0, np.eye(4)[actions])
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), path)
    assert ax.get_xlabel() == f"Greedy path: {outcome}; shortest: 3"
