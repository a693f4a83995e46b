"""Results with a known truth, made without running anything."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fastrl.analysis import curves, measures
from fastrl.errors import InputError
from fastrl.results import Results
from fastrl.settings.measures import LENGTH, REGRET, RETURN, REWARD, TOTALS, undeclared
from fastrl.storage.manifest import Axis, StoredEnvironment, StoredSetting
from fastrl.storage.schema import Schema
from fastrl.storage.stored import SweepInfo


class MadeUp:
    """Stands in for `Stored`."""

    folder = None

    def __init__(self, table, points, info, schema, chunk=7):
        self.schema = schema
        self.runs, self.points, self.info, self.chunk = table, np.asarray(points), info, chunk

    def curves(self, measures=None):
        """Regret that grows as the root of t, or lengths that fall to their final value."""
        finished = self.runs[self.runs["error"].isna()].iloc[::-1]
        share = self.points / self.points[-1]
        for start in range(0, len(finished), self.chunk):
            runs = finished.iloc[start : start + self.chunk]
            if "regret" in runs:
                curves = {
                    "regret": np.outer(runs["regret"], share**0.5),
                    "reward": np.outer(runs["mean_reward"], share**0),
                }
            else:
                curves = {
                    "length": np.outer(runs["final_length"], share**-0.5),
                    "episode_return": np.outer(runs["final_episode_return"], share**0),
                }
            ids = {"run": np.repeat(runs["run"], len(share)), "t": np.tile(self.points, len(runs))}
            wanted = {name: curves[name].ravel() for name in measures or curves}
            yield pd.DataFrame(ids | wanted).reset_index(drop=True)

    def settings(self, run):
        raise InputError("a made-up run cannot be repeated")


def table(values, parameters=None, episodic=False, **columns):
    """``values`` maps an agent, or (environment, agent), to its result for each seed."""
    keys = [key if isinstance(key, tuple) else ("world", key) for key in values]
    counts = [len(found) for found in values.values()]
    result = np.concatenate([[], *values.values()]).astype(float)

    def names(position):
        codes, distinct = pd.factorize(pd.Index([key[position] for key in keys], dtype="str"))
        return pd.Categorical.from_codes(np.repeat(codes, counts), distinct)

    about = {
        "run": np.arange(len(result)) * 7 + 100,
        "seed": np.concatenate([[], *map(np.arange, counts)]).astype(int),
        "agent": names(1),
        "environment": names(0),
        "agent_kind": "profit-sharing" if episodic else "rs",
        "env_kind": "maze" if episodic else "bernoulli",
    }
    swept = {name: np.repeat(found, counts) for name, found in (parameters or {}).items()}
    if episodic:
        totals = {"final_length": result, "final_episode_return": 1.0, "greedy_length": 14.0}
    else:
        totals = {"regret": result, "mean_reward": 0.5, "final_reward": 0.5}
    return pd.DataFrame(about | swept | {"total_steps": 100} | totals | {"error": None} | columns)


def schema(runs, parameters):
    """What a sweep with these columns would have declared."""
    family = "episodic" if "final_length" in runs else "bandit"
    curves = [LENGTH, RETURN] if family == "episodic" else [REGRET, REWARD]
    curves += [undeclared("own")] * ("mean_own" in runs)
    known = TOTALS | {column.name: column for curve in curves for column in curve.columns}

    def stored(role, kinds, make, **more):
        return {
            name: make(name, name.split(" ")[0], kind, 0, "", {}, None, kind != "Own", **more)
            for name, kind in runs[[role, kinds]].drop_duplicates(role).to_numpy()
        }

    agents = stored("agent", "agent_kind", StoredSetting)
    environments = stored(
        "environment", "env_kind", StoredEnvironment, length=100, family=family, judged_by=None
    )
    blocks = {agent.block for agent in agents.values()}
    return Schema(
        curves={curve.name: curve for curve in curves},
        totals={name: measure for name, measure in known.items() if name in runs},
        parameters=list(parameters),
        environment_parameters=[name for name in parameters if name.startswith("env_")],
        word_columns={name: f"{name}_rule" for name in parameters if f"{name}_rule" in parameters},
        axes=[Axis(name, block, None) for name in parameters for block in blocks],
        environments={
            name: replace(environment, judged_by="length" if environment.kind == "maze" else None)
            for name, environment in environments.items()
        },
        agents=agents,
    )


def results(values, parameters=None, *, points=(25, 100), about=None, chunk=7, **columns):
    runs = table(values, parameters, **columns)
    unit = "episodes" if "final_length" in runs else "steps"
    info = {"name": "made-up", "text": "seeds = 3", "versions": {"fastrl": "0.0"}, "unit": unit}
    info = SweepInfo(**info | {"planned": len(runs)} | (about or {}))
    return Results(MadeUp(runs, points, info, schema(runs, parameters or {}), chunk))


def mean_curves(results, groups, curve):
    found = measures.measured(results.runs, results.stored.schema)
    return curves.mean_curves(results.stored, found, groups, curve)


def grid(across, up, seeds=3, **options):
    """A bowl over two parameters, lowest at rate 0.01 and bias 0.5."""
    rates, biases = np.meshgrid(np.geomspace(1e-4, 1, across), np.linspace(0, 1, up))
    return bowl(rates.ravel(), biases.ravel(), seeds, **options)


def bowl(rates, biases, seeds=3, **options):
    truth = 20 + 5 * (np.log10(rates) + 2) ** 2 + 60 * (biases - 0.5) ** 2
    noise = np.random.default_rng(0).normal(1, 0.03, (len(truth), seeds))
    names = [f"learner rate={r:.6g} bias={b:.6g}" for r, b in zip(rates, biases, strict=True)]
    values = dict(zip(names, truth[:, None] * noise, strict=True))
    return results(values, {"rate": rates, "bias": biases}, **options)
