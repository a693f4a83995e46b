"""fastrl.tune and fastrl tune, from end to end."""

import itertools
import tomllib
from dataclasses import replace

import pytest

import fastrl
from fastrl.cli import main
from fastrl.scheduling import execution
from fastrl.simulation import Simulation
from fastrl.tuning import tuning
from tests.helpers import assert_same, bandit_file, bandits

GREEDY = {"kind": "epsilon-greedy", "epsilon": {"low": 0.01, "high": 1, "log": True}}
FIXED = {"kind": "epsilon-greedy", "name": 'a "fixed" one', "epsilon": 0.5}
# A greedy agent finds the one arm that pays by itself; where both pay, it needs to explore.
WORLDS = [
    {"kind": "bernoulli", "name": "easy", "means": [1.0, 0.0, 0.0]},
    {"kind": "bernoulli", "name": "hard", "means": [0.9, 0.5, 0.5]},
]
BOTH = bandits(GREEDY, FIXED, environment=WORLDS, steps=200, record_every=100)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    return fastrl.tune(BOTH, tmp_path_factory.mktemp("tuned"), budget=400, confirm=20)


def test_each_winner_is_confirmed_on_fresh_seeds_under_its_blocks_name(tuned):
    runs, search = tuned.runs, tuned.search.runs
    assert runs.groupby(["environment", "agent"]).size().tolist() == [20] * 4
    assert runs["agent"].unique().tolist() == ["epsilon-greedy", FIXED["name"]]
    assert not set(runs["seed"]) & set(search["seed"])
    assert search.groupby("environment").size().between(390, 400).all()
    assert tuned.search.info.planned == len(search)
    easy, _, hard, _ = tuned.winners["epsilon"]
    assert easy < hard < 0.5


def test_the_winner_is_the_better_of_those_that_got_the_most_seeds(tuned):
    for environment, rows in tuned.search.summary().groupby("environment"):
        finalists = rows[rows["runs"] == rows["runs"].max()]
        assert finalists["runs"].min() > 3 * rows["runs"].min()
        winner = tuned.winners.set_index("environment").loc[environment, "epsilon"].iloc[0]
        assert finalists.set_index("epsilon")["mean"].idxmin() == winner


def test_memory_a_folder_and_a_load_agree(tuned):
    for other in fastrl.tune(BOTH, budget=400, confirm=20), fastrl.load(tuned.folder):
        assert_same(tuned, other)
        assert_same(tuned.search, other.search)
        assert other.edges == tuned.edges and "low end, 0.01, in easy" in other.edges[0]


def test_best_toml_repeats_the_confirmation(tuned):
    assert_same(fastrl.sweep(tuned.folder / "best.toml"), tuned)


def test_one_setting_serves_all_environments(tmp_path):
    results = fastrl.tune(BOTH, tmp_path, budget=100, confirm=2, one_setting=True)
    assert results.winners.groupby("agent")["epsilon"].nunique().tolist() == [1, 0]
    assert "only_in" not in (tmp_path / "best.toml").read_text()


def test_the_measure_and_its_direction_decide_the_winner_and_stay_with_the_results(tmp_path):
    spec = bandits(GREEDY | {"epsilon": [0.1, 1.0]})
    fastrl.tune(spec, tmp_path, budget=40, confirm=5, measure="reward", better="lower")
    results = fastrl.load(tmp_path)
    assert results.winners["epsilon"].tolist() == [1.0]
    assert results.summary()["measure"].tolist() == ["mean_reward"]


def test_a_stopped_tuning_goes_on_and_repeats_no_run(tmp_path, monkeypatch, simulated):
    calls = itertools.count()

    def stopping(*arguments):
        if next(calls) == 1:
            raise KeyboardInterrupt
        return execution.execute(*arguments)

    monkeypatch.setattr(tuning, "execute", stopping)
    with pytest.raises(KeyboardInterrupt):
        fastrl.tune(bandits(GREEDY), tmp_path, budget=60, confirm=5)
    with pytest.raises(fastrl.InputError, match="no winners yet"):
        fastrl.load(tmp_path)
    results = fastrl.tune(bandits(GREEDY), tmp_path, budget=60, confirm=5)
    assert sum(simulated) == len(results.search.runs) + 5

    smaller = fastrl.tune(bandits(GREEDY), tmp_path, budget=20, confirm=5)
    assert len(fastrl.load(tmp_path).search.runs) == len(smaller.search.runs) <= 20
    fastrl.sweep(bandits(), tmp_path)
    assert not isinstance(fastrl.load(tmp_path), fastrl.TunedResults)


def test_a_setting_that_sometimes_fails_does_not_win(monkeypatch):
    spec = bandits(GREEDY | {"epsilon": [0.1, 1.0]})
    sound = fastrl.tune(spec, budget=40, confirm=2)
    assert sound.winners["epsilon"].tolist() == [0.1]
    least, advance = sound.search.runs["regret"].min(), Simulation.advance

    def failing(simulation):
        if (finished := advance(simulation)) is None:
            return None
        lucky = finished.totals["regret"] == least
        return replace(finished, errors=["it broke" if each else None for each in lucky])

    monkeypatch.setattr(Simulation, "advance", failing)
    assert fastrl.tune(spec, budget=40, confirm=2).winners["epsilon"].tolist() == [1.0]


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        (FIXED, {}, "nothing to tune"),
        (GREEDY, {"budget": 0}, "budget: must be a whole number at least 2"),
        (GREEDY, {"confirm": 1.5}, "confirm: must be a whole number"),
        (GREEDY | {"samples": 64}, {"budget": 100}, "64 settings takes 128 runs"),
        (GREEDY, {"budget": 10**7}, "over the limit .* lower the budget"),
        (GREEDY, {"measure": "regrets"}, "did you mean 'regret'"),
        (GREEDY, {"better": "lower"}, "name a measure"),
        (GREEDY, {"jobs": 0}, "jobs: must be"),
        ({"kind": "srs", "retention": [0.9, 1]}, {}, r"agent 1 \(srs\): srs needs aleph"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(agent, options, message, tmp_path):
    with pytest.raises(fastrl.InputError, match=message):
        fastrl.tune(bandits(agent), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    bandit_file(tmp_path, steps=40, seeds=3, epsilon="[0.7, 0.8, 0.9]")

    def command(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        assert stop.value.code == 0
        return capsys.readouterr()

    assert (
        "94 runs = 90 to search + 4"
        in command("tune arms.toml --budget 90 --seeds 4 --dry-run").out
    )
    assert not (tmp_path / "results").exists()
    out, err = command("tune arms.toml --budget 90 --confirm 4 --set steps=400 --no-figures")
    assert "Winners: epsilon-greedy epsilon=0.7" in out and "At the edge" in out
    assert "round 1 of 1" in err and "stored already" not in err
    best = tomllib.loads((tmp_path / "results/arms/best.toml").read_text())
    assert (best["steps"], best["agent"]) == (400, [{"kind": "epsilon-greedy", "epsilon": 0.7}])
