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
from .datasets import check_arms, refuse_missing
from .features import encode

_PROPENSITY = re.compile(r".*propensit.*|pscore|(action|arm|logging|logged)?prob(ability)?")
_FALSE_ALARM = 1e-6  # the chance that a uniform log is refused as not uniform


@dataclass(frozen=True, eq=False)
class Log:
    """Logged choices, in the order of the table."""

    contexts: Floats  # [rows, features]
    arm: NDArray[np.uint32]  # [rows]: from 0, in sorted order
    reward: Floats  # [rows]
    propensity: Floats  # [rows]: the chance that the logging policy gave the logged arm
    arms: int
    notes: str = ""


def read_log(
    path: TableLike,
    *,
    arm: str | int,
    reward: str | int,
    propensity: str | int | None = None,
    contexts: Selection = (),
    header: bool = True,
    missing: Marks = (),
) -> Log:
    """Read a log. Without a ``propensity`` column, its arms must have been chosen uniformly.

    A missing arm, reward or propensity is refused, unless ``missing`` is given: then its row is
    dropped. Contexts are encoded as a dataset's are.
    """
    table = open_table(path, header=header, missing=missing)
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
    if propensity is None:
        _check_uniform(table, chosen, {*logged.values(), *seen})
        chances = np.full(len(table), 1 / len(chosen.names))
    else:
        chances = logged["propensity"].numbers()
        logged["propensity"].refuse(
            (chances <= 0) | (chances > 1), "is not a probability above 0 and at most 1"
        )
    features, notes = encode(table, seen, beside=3)
    notes.append(f"replay can use about {len(table) * chances.min():,.0f} of {len(table):,} rows")
    return Log(
        features,
        chosen.codes.astype(np.uint32),
        logged["reward"].numbers(),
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


def _check_uniform(table: Table, chosen: Labels, used: set[Column]) -> None:
    from scipy.special import chdtrc

    for column in table.columns:
        if (
            column not in used
            and _PROPENSITY.fullmatch(name_key(column.name))
            and len(column.labels().names) > 1
        ):
            raise InputError(
                f"{table.name}: column {column.name!r} looks like propensities that vary, and "
                f'replay without them is biased; set `propensity = "{column.name}"`'
            )
    counts = np.bincount(chosen.codes)
    chi_square = ((counts - counts.mean()) ** 2).sum() / counts.mean()
    if chdtrc(len(counts) - 1, chi_square) < _FALSE_ALARM:
        raise InputError(
            f"{table.name}: the arms were not chosen uniformly (they appear from {counts.min():,} "
            f"to {counts.max():,} times), so replay would be biased; set `propensity` to the "
            "column that holds each choice's probability"
        )
