"""Names from files, parameters that do nothing, and the measure that an environment ranks by."""

import pytest

from fastrl import agents, envs
from fastrl.planning.plan import Plan
from fastrl.planning.spec import read_spec
from fastrl.user_code.adopted import adopt


def in_maze(*blocks):
    return Plan(read_spec({"episodes": 5, "environment": {"kind": "maze"}, "agent": list(blocks)}))


@pytest.mark.parametrize(
    ("files", "more", "names"),
    [
        (["iris.csv", "a/wine.csv"], {}, ["iris", "wine"]),
        (["iris.csv", "wine.csv"], {"name": "uci"}, ["uci iris", "uci wine"]),
        (["a/x.csv", "b/x.csv", "x.txt", "y.csv"], {}, ["a/x.csv", "b/x.csv", "x.txt", "y"]),
        (["x.csv", "y.csv"], {"target": [0, 1]}, [f"{f} target={t}" for f in "xy" for t in "01"]),
        (["iris.csv"], {}, ["dataset"]),
    ],
)
def test_a_list_of_paths_names_its_environments_by_their_files(files, more, names, tmp_path):
    for number, name in enumerate(files):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("size,class\n" + f"big,a\nsmall,b{number}\n" * 3)
    paths = [tmp_path / name for name in files]
    environment = {"kind": "dataset", "path": paths, "target": 1, "header": True} | more
    plan = Plan(read_spec({"environment": environment, "agent": "uniform"}))
    assert [stage.environment.name for stage in plan.stages] == names


class Bonus(agents.ProfitSharing):
    def reinforcement(self, t, reward, n):
        return reward * self.epsilon


@pytest.mark.parametrize(
    ("block", "words", "idle"),
    [
        ({"epsilon": [0.01, 0.5]}, [""], "epsilon has no effect with selection = roulette"),
        ({"credit": "linear", "ratio": [0.1, 0.9]}, [""], "ratio has no effect with credit"),
        (
            {"selection": ["roulette", "softmax"], "temperature": [1, 2]},
            ["selection=roulette", *(f"selection=softmax temperature={t}" for t in (1, 2))],
            "temperature has no effect",
        ),
        ({"epsilon": 0.3, "ratio": [0.1, 0.9]}, ["ratio=0.1", "ratio=0.9"], None),
    ],
)
def test_settings_that_differ_in_an_idle_parameter_count_once(block, words, idle):
    plan = in_maze({"kind": "profit-sharing", "name": "a"} | block)
    assert [agent.name for agent in plan.agents] == [f"a {each}".strip() for each in words]
    assert [idle in note for note in plan.notes] == ([True] if idle else [])


def test_a_parameter_that_a_subclass_reads_is_not_idle():
    assert adopt(Bonus()).idle == {"temperature": "selection"}


def test_ready_settings_that_differ_in_an_idle_parameter_count_once():
    assert len(in_maze(*(agents.EffectiveRule(temperature=t) for t in (1, 2))).agents) == 1


@pytest.mark.parametrize(
    ("environment", "judge"),
    [
        (envs.Gymnasium("FrozenLake-v1", options={"desc": ["SF", "FG"]}), "length"),
        (envs.Gymnasium("FrozenLake-v1"), None),
        (envs.Gymnasium("Taxi-v4"), None),
    ],
)
def test_a_process_is_judged_by_length_only_if_every_ending_pays_alike(environment, judge):
    assert getattr(environment.load().judged_by, "name", None) == judge
