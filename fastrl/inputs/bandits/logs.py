"""Logs of a bandit's choices, which show the reward of the chosen arm only."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...kernels.array_types import Floats
from ..tables.columns import Column, Labels
from ..tables.spellings import name_key
from ..tables.table import Marks, Selection, Table, TableLike, open_table
from . import log_bias
from .datasets import check_arms, refuse_missing
from .features import encode

_PROPENSITY = re.compile(r".*propensit.*|ps|pscore|(action|arm|logging|logged)?prob(ability)?")


@dataclass(frozen=True, eq=False)
class Log:
    """Logged choices, in the order of the table."""

    contexts: Floats  # [rows, features]
    arm: NDArray[np.uint32]  # [rows]: from 0, in sorted order
    reward: Floats  # [rows]
    propensity: Floats  # [rows]: the chance that the logging policy gave the logged arm
    arms: int
    notes: str = ""

    def dispersion(self) -> float:
        """The rewards' variance over the most that their mean and range allow: 1 for clicks.

        It is the greatest among the arms and the whole log, since an agent may keep to one arm.
        """
        shares = (self.reward - self.reward.min()) / (np.ptp(self.reward) or 1)
        weights = self.propensity.min() / self.propensity
        sums = np.array([np.bincount(self.arm, weights * shares**power) for power in range(3)])
        count, total, squares = np.c_[sums, sums.sum(axis=1)]
        mean = total / count
        possible, variance = mean * (1 - mean), squares / count - mean**2
        ratios = variance[possible > 0] / possible[possible > 0]
        return min(float(ratios.max()), 1.0) if len(ratios) else 1.0


def read_log(
    path: TableLike,
    *,
    arm: str | int,
    reward: str | int,
    propensity: str | int | None = None,
    contexts: Selection = (),
    drop: Selection = (),
    may_be_sorted: bool = False,
    header: bool | None = None,
    missing: Marks = (),
    encoding: str = "utf-8",
    text: Selection = (),
) -> Log:
    """Read a log. Without a ``propensity`` column, its arms must have been chosen uniformly.

    A missing arm, reward or propensity is refused, unless ``missing`` is given: then its row is
    dropped. Contexts are encoded as a dataset's are. Arms may follow the columns in ``drop``, and
    the order of the rows if it ``may_be_sorted``.
    """
    table = open_table(path, header=header, missing=missing, encoding=encoding, text=text)
    roles = {"arm": arm, "reward": reward}
    if propensity is not None:
        roles["propensity"] = propensity
    table = _complete_rows(table, roles, drop=bool(missing))
    logged = {role: table.column(wanted, role) for role, wanted in roles.items()}
    seen = table.select(contexts or (), "contexts")
    for role, column in logged.items():
        if [*logged.values(), *seen].count(column) > 1:
            raise InputError(
                f"{table.name}: column {column.name!r} is the {role}, so it can be nothing else"
            )

    chosen = logged["arm"].labels()
    check_arms(len(chosen.names), f"{table.name}: column {logged['arm'].name!r}")
    rewards = logged["reward"].numbers()
    named = {*logged.values(), *seen, *table.select(drop or (), "drop")}
    if propensity is None:
        others = [column for column in table.columns if column not in named]
        _check_uniform(table, chosen, rewards, seen, others)
        chances = np.full(len(table), 1 / len(chosen.names))
    else:
        chances = logged["propensity"].numbers()
        logged["propensity"].refuse(
            (chances <= 0) | (chances > 1), "is not a probability above 0 and at most 1"
        )
    if not may_be_sorted:
        _check_order(logged["arm"], chosen, chances)
    features, notes = encode(table, seen, beside=3)
    notes.append(f"replay can use about {len(table) * chances.min():,.0f} of {len(table):,} rows")
    return Log(
        features,
        chosen.codes.astype(np.uint32),
        rewards,
        chances,
        len(chosen.names),
        "; ".join([*table.notes, *notes]),
    )


def _complete_rows(table: Table, roles: dict[str, str | int], *, drop: bool) -> Table:
    complete = np.ones(len(table), bool)
    for role, wanted in roles.items():
        column = table.column(wanted, role)
        absent = column.labels().codes < 0 if role == "arm" else np.isnan(column.numbers())
        if not drop:
            refuse_missing(column, absent)
        complete &= ~absent
    return table.keep(complete, f"with no {' or '.join(roles)}")


def _check_uniform(
    table: Table, chosen: Labels, rewards: Floats, seen: list[Column], others: list[Column]
) -> None:
    evidence = log_bias.in_counts(chosen) or log_bias.in_contexts(chosen, seen)
    advice = "set `propensity` to the column that holds each choice's probability"
    if not evidence and (found := log_bias.in_other_columns(chosen, rewards, others)):
        column, evidence = found
        advice += f", or list {column.name!r} in `drop` if it is a result of the choice"
    findings = [f"the arms were not chosen uniformly ({evidence})"] if evidence else []
    for column in others:
        if _PROPENSITY.fullmatch(name_key(column.name)) and len(column.labels().names) > 1:
            findings.append(f"column {column.name!r} looks like propensities that vary")
            advice = f'set `propensity = "{column.name}"`, or list it in `drop` if it is not that'
            break
    if findings:
        raise InputError(
            f"{table.name}: {' and '.join(findings)}, so replay would be biased; {advice}"
        )


def _check_order(column: Column, chosen: Labels, chances: Floats) -> None:
    # The rows that pass replay's coin are a uniform log, whatever the propensities.
    coins = np.random.default_rng(0).random(len(chances))
    kept = np.flatnonzero(coins * chances < chances.min())
    origin = column.origin
    if evidence := log_bias.in_order(chosen, kept, column.cells.index, origin.row_word):
        weighed = ", allowing for propensities" * (len(kept) < len(chances))
        raise InputError(
            f"{origin.name}: the arms follow the order of the rows ({evidence}{weighed}), so "
            'replay would be biased; set `order = "shuffle"` if the rows were only sorted '
            "afterwards, or replay each period alone if the arms on offer changed"
        )
