"""From a sweep file to named settings."""

import numpy as np
import pandas as pd
import pytest

import fastrl
from fastrl import agents, envs, presets
from fastrl.errors import InputError
from fastrl.planning.plan import Plan
from fastrl.planning.spec import read_spec
from tests.helpers import ARMS, bandit_file, bandits

MAZE = {"kind": "maze", "map": "dyna"}


def plan(spec, **options):
    return Plan(read_spec(spec, **options))


def names(spec, **options):
    return [agent.name for agent in plan(spec, **options).agents]


def values(spec, key, **options):
    return [getattr(agent.settings, key) for agent in plan(spec, **options).agents]


def greedy(**keys):
    return bandits({"kind": "epsilon-greedy", **keys})


def test_lists_and_ranges_are_axes_of_a_grid():
    spec = greedy(epsilon={"low": 0.001, "high": 0.1, "points": 3, "log": True}, retention=[1, 0.5])
    assert values(spec, "epsilon") == [0.001, 0.001, 0.01, 0.01, 0.1, 0.1]
    assert values(spec, "retention") == [1, 0.5] * 3


def test_a_range_gives_the_numbers_that_one_would_type():
    spec = greedy(epsilon={"low": 0, "high": 1, "points": 11})
    assert values(spec, "epsilon") == [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
    spec = bandits({"kind": "rs", "aleph": {"low": -0.3, "high": 0.1, "points": 5}})
    assert values(spec, "aleph") == [-0.3, -0.2, -0.1, 0, 0.1]


def test_a_range_over_integers_is_rounded_and_rid_of_repeats():
    agent = {"kind": "dyna-q", "planning": {"low": 1, "high": 8, "points": 7, "log": True}}
    assert values(bandits(agent, environment=MAZE), "planning") == [1, 2, 3, 4, 6, 8]


def test_a_list_parameter_takes_one_more_level():
    assert plan(bandits()).shape[0] == 1
    stages = plan(bandits(environment=ARMS | {"means": [[0.1, 0.9], [0.4, 0.6]]})).stages
    assert [stage.environment.name for stage in stages] == [
        "bernoulli means=[0.1, 0.9]",
        "bernoulli means=[0.4, 0.6]",
    ]


def test_arrays_are_axes_unless_the_parameter_takes_arrays():
    table = {"kind": "table", "contexts": np.eye(2), "rewards": np.eye(2), "order": "sample"}
    assert plan(greedy(epsilon=np.linspace(0, 1, 3)) | {"environment": table}).shape == (1, 3, 3)


def test_defaults_reach_the_agents_that_have_the_parameter_and_do_not_set_it():
    spec = bandits(
        {"kind": "epsilon-greedy"},
        {"kind": "epsilon-greedy", "epsilon": 0.5},
        {"kind": "ucb1"},
        defaults={"epsilon": [0.2, 0.3]},
    )
    assert names(spec) == [*(f"epsilon-greedy epsilon={e}" for e in (0.2, 0.3, 0.5)), "ucb1"]


def test_a_larger_sample_holds_a_smaller_whatever_the_order_of_the_keys():
    ranges = {
        "epsilon": {"low": 0.01, "high": 1, "log": True},
        "retention": {"low": 0.5, "high": 1},
    }
    small = plan(greedy(samples=5, **ranges)).agents
    large = plan(greedy(samples=16, **dict(reversed(ranges.items())))).agents
    assert [a.settings for a in small] == [a.settings for a in large[:5]]
    sixteenths = [round(8 * np.log10(100 * agent.settings.epsilon), 6) for agent in large]
    assert sorted(sixteenths) == list(range(16))


def test_lists_stay_axes_beside_a_sample():
    spec = greedy(samples=4, epsilon={"low": 0, "high": 1}, retention=[1, 0.9])
    assert values(spec, "epsilon") == [0, 0.5, 0.75, 0.25] * 2


def test_names_tell_close_values_and_kinds_apart():
    assert names(greedy(epsilon=[0.1, 0.1000001, 0.1])) == [
        "epsilon-greedy epsilon=0.1",
        "epsilon-greedy epsilon=0.1000001",
    ]
    assert names(bandits({"kind": ["ucb1", "uniform"], "name": "old"})) == [
        "old ucb1",
        "old uniform",
    ]


def test_names_keep_the_order_of_the_file_and_any_script():
    spec = greedy(name="強化\u3000学習", retention=[1, 0.5], epsilon=[0, 1])
    assert names(spec)[0] == "強化\u3000学習 retention=1 epsilon=0"


def test_a_name_is_never_given_twice():
    spec = bandits({"kind": "ucb1", "c": [1, 2]}, {"kind": "uniform", "name": "ucb1 c=1"})
    assert names(spec) == ["ucb1 c=1", "ucb1 c=2", "ucb1 c=1 #2"]


def test_objects_are_named_like_blocks():
    spec = bandits(agents.ProfitSharing(), agents.ProfitSharing(ratio=0.25))
    spec["environment"] = envs.Maze("dyna")
    assert names(spec) == ["profit-sharing ratio=0.5", "profit-sharing ratio=0.25"]


def test_overrides_change_the_sweep_and_its_record_but_not_the_callers_dict():
    spec = bandits({"kind": "srs", "name": "v1.2", "aleph": 0.5})
    overrides = ["steps=1e3", "v1.2.aleph=oracle", "defaults.retention=[1, 0.9]"]
    changed = plan(spec, seeds=7, overrides=overrides)
    assert changed.shape == (1, 2, 7)
    assert changed.stages[0].horizon.length == 1000
    assert changed.agents[0].settings.aleph == "oracle"
    assert "--set steps=1e3" in changed.spec.text and "--seeds 7" in changed.spec.text
    assert spec == bandits({"kind": "srs", "name": "v1.2", "aleph": 0.5})


def test_setting_steps_replaces_episodes():
    assert plan("profit-sharing", overrides=["steps=50"]).stages[0].horizon.unit == "steps"


def test_recorded_points():
    def points(**top):
        spec = {"environment": MAZE, "agent": {"kind": "profit-sharing"}, **top}
        return plan(spec).stages[0].horizon.points.tolist()

    assert points(episodes=25, record_every=10) == [10, 20, 25]
    assert points(steps=5, record_every=10) == [5]
    assert points(steps=3) == [1, 2, 3]
    assert points(steps=100_000) == list(range(500, 100_001, 500))
    spaced = points(episodes=200_000)
    assert spaced[:3] == [1, 2, 3] and spaced[-1] == 200_000 and 150 < len(spaced) <= 200


def test_rows_that_are_used_once_set_the_horizon():
    table = {"kind": "table", "contexts": np.eye(3), "rewards": np.eye(3), "order": "given"}
    assert plan(bandits(environment=table, steps=None)).stages[0].horizon.length == 3
    with pytest.raises(InputError, match="3 rows"):
        plan(bandits(environment=table, steps=4))


def test_paths_start_at_the_sweep_file(tmp_path):
    (tmp_path / "hall.txt").write_text("S..G\n")
    text = 'episodes = 1\n[environment]\nkind = "maze"\nmap = "hall.txt"\n[agent]\nkind = "sarsa"'
    (tmp_path / "hall.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert plan(tmp_path / "hall.toml").shape == (1, 1, 10)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("profit-sharing", (1, 3, 30)),
        ("profit-sharing-40x", (1, 1, 10)),
        ("linsrs", (1, 7, 100)),
        ("linsrs-noise-free", (1, 7, 100)),
    ],
)
def test_presets(name, shape):
    assert name in presets.files()
    assert plan(name).shape == shape


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (bandits(seed=3), "no key 'seed'; did you mean 'seeds'"),
        (bandits({"kind": "ucb"}), "agent 1 .*did you mean 'ucb1'"),
        (bandits({"epsilon": 0.1}), "agent 1: it needs a kind"),
        (bandits(7), "must be a table"),
        (bandits({"kind": "rs"}), "rs needs aleph"),
        (bandits(agent=[]), "there is no agent"),
        (greedy(epsilom=0.1), "did you mean 'epsilon'"),
        (greedy(epsilon=[0.1, 1.5]), "epsilon: .*1.5"),
        (greedy(epsilon=[]), "epsilon: the list is empty"),
        (greedy(steps=10), "belongs at the top"),
        (greedy(name=3), "name: must be"),
        (greedy(epsilon={"low": 0, "high": 1}), "needs points"),
        (greedy(epsilon={"low": 0, "high": 1, "point": 3}), "did you mean 'points'"),
        (greedy(epsilon={"low": 0, "high": 1, "points": 1}), "at least 2 points"),
        (greedy(epsilon={"low": 1, "high": 0, "points": 3}), "above high"),
        (greedy(epsilon={"low": 0, "high": 1, "points": 3, "log": True}), "above 0"),
        (greedy(epsilon={"low": 0, "high": 2}, samples=1), "epsilon: .*2"),
        (greedy(samples=4), "no range to sample"),
        (bandits(defaults={"batch": 2}), "defaults: no agent here has 'batch'"),
        (bandits({"kind": "ucb1"}, defaults={"c": -1}), "defaults: c:"),
        (bandits({"kind": "sarsa"}), "agent sarsa: .*cannot run"),
        (bandits(episodes=5), "not both"),
        (bandits(steps=None, episodes=5), "no episodes"),
        (bandits(steps=None), "give the number of steps"),
        (bandits(steps=0), "steps: must be"),
        (bandits(steps=2.5), "steps: must be"),
        (bandits(seeds=True), "seeds: must be"),
        (bandits(seeds=[]), "seeds: the list is empty"),
        (bandits(seeds=[1, 1]), "listed twice"),
        (bandits(seeds=[-1]), "seeds: -1"),
        ("linsr", "did you mean 'linsrs'"),
        (7, "a path, a preset or a dict"),
    ],
)
def test_bad_sweeps_are_refused_with_the_cause(spec, message):
    with pytest.raises(InputError, match=message):
        plan(spec)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("steps", "KEY=VALUE"),
        ("step=3", "did you mean 'steps'"),
        ("epsilon-gredy.epsilon=0.1", "did you mean 'epsilon-greedy'"),
        ("epsilon-greedy.epsilon=high", "epsilon: must be"),
    ],
)
def test_bad_overrides(override, message):
    with pytest.raises(InputError, match=message):
        plan(bandits(), overrides=[override])


def test_errors_name_the_file(tmp_path):
    with pytest.raises(InputError, match=r"arms.toml: not valid TOML.*line 8"):
        plan(bandit_file(tmp_path, 10, 1, epsilon="0,1"))
    with pytest.raises(InputError, match=r"arms.toml: agent 1 \(epsilon-greedy\): epsilon"):
        plan(bandit_file(tmp_path, 10, 1, epsilon="2"))


WIDE = {"low": 0.1, "high": 1, "points": 100_000}


@pytest.mark.parametrize(
    ("spec", "what"),
    [
        (bandits(seeds=10**15), "runs"),
        (bandits(seeds=range(10**15)), "seeds"),
        (greedy(epsilon=WIDE, retention=WIDE), "settings"),
        (greedy(epsilon=WIDE | {"points": 10**15}), "points"),
        (greedy(epsilon=WIDE, samples=10**15), "settings"),
        (bandits(steps=10**15, record_every=1), "recorded points in a run"),
        (bandits(steps=10**6, record_every=1, seeds=10**6), "recorded points"),
    ],
)
def test_limits_are_checked_before_anything_is_expanded(spec, what):
    with pytest.raises(InputError, match=f"{what} are over the limit"):
        plan(spec)


def test_results_kept_in_memory_have_a_lower_limit():
    spec = read_spec(bandits(steps=1000, seeds=10**6))
    assert Plan(spec).shape == (1, 2, 10**6)
    with pytest.raises(InputError, match="give a folder"):
        Plan(spec, in_memory=True)


def test_pandas_and_numpy_values_stand_for_lists_and_numbers():
    table = pd.DataFrame({"epsilon": [0.1, 0.3], "seed": [4, 9]})
    assert values(greedy(epsilon=table["epsilon"]), "epsilon") == [0.1, 0.3]
    assert values(greedy(epsilon=np.array(0.2)), "epsilon") == [0.2]
    assert plan(bandits(seeds=table["seed"])).seeds.tolist() == [4, 9]
    assert plan(bandits(seeds=np.array(2))).seeds.tolist() == [0, 1]


def test_a_bare_kind_is_a_block_with_the_defaults():
    assert names(bandits("ucb1", agents.Thompson)) == ["ucb1", "thompson"]


def test_run_names_dicts_as_it_does_objects():
    named = {"low": {"kind": "epsilon-greedy", "epsilon": 0.2}, 5: agents.EpsilonGreedy()}
    runs = fastrl.run(ARMS, named, steps=5, seeds=1).runs
    assert runs[["agent", "epsilon"]].values.tolist() == [["low", 0.2], ["5", 0.1]]


def test_an_override_finds_a_block_by_its_kind_as_written():
    spec = bandits({"kind": "fastrl.agents:EpsilonGreedy"})
    for target in "EpsilonGreedy", "fastrl.agents:EpsilonGreedy":
        assert values(spec, "epsilon", overrides=[f"{target}.epsilon=0.4"]) == [0.4]


@pytest.mark.parametrize(
    ("override", "advice"),
    [("agent.epsilon=[.5,.6]", "not valid TOML"), ("epsilon=0.5", "defaults.epsilon")],
)
def test_a_miswritten_override_is_told_how_to_write_it(override, advice):
    with pytest.raises(InputError, match=advice):
        plan(bandits(), overrides=[override])


@pytest.mark.parametrize("path", [r"C:\Users\me\a.csv", r"D:\data\a.csv", r"C:\temp\ratings.csv"])
def test_a_windows_path_in_double_quotes_is_told_how_to_quote_it(tmp_path, path):
    text = f'steps = 1\nagent = "ucb1"\n[environment]\nkind = "table"\npath = "{path}"'
    (tmp_path / "sweep.toml").write_text(text)
    with pytest.raises(InputError, match="a backslash starts an escape"):
        plan(tmp_path / "sweep.toml")
