"""The plans of the rounds and of the confirmation. All are cut from one that was checked."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import InputError, suggestion
from ..kernels.array_types import Ints
from ..planning.plan import Plan, seed_array
from ..planning.spec import Spec
from ..settings.measures import Direction


class Cut(Plan):
    """The settings of ``plan``, with the name, text and seeds of ``spec``, and another quota."""

    def __init__(self, plan: Plan, spec: Spec, quota: Ints, notes: Sequence[str] = ()) -> None:
        vars(self).update(vars(plan))
        self.spec, self.seeds, self.quota = spec, seed_array(spec.seeds), quota
        # A sweep drops its stages' data as it ends, and the next round would read it again.
        self.stages = [replace(stage) for stage in plan.stages]
        self._first_notes = notes

    @property
    def notes(self) -> list[str]:
        return [*self._first_notes, *super().notes]


def judge_by(plan: Plan, name: str, better: Direction | None) -> None:
    """Make this each environment's usual measure, so that every table and figure shows it."""
    for stage in plan.stages:
        for position, group in enumerate(stage.groups):
            known = {curve.name: curve.column for curve in group.curves}
            known |= {total.name: total for total in group.totals}
            if name not in known:
                agent, where = plan.agents[group.agents[0]].block, stage.environment.name
                raise InputError(f"{agent} has no {name!r} in {where}; {suggestion(name, known)}")
            column = replace(known[name], better=better or known[name].better)
            if column.better is None:
                raise InputError(f"say whether lower or higher {name} is better, with `better`")
            totals = tuple(column if each.name == column.name else each for each in group.totals)
            stage.groups[position] = replace(group, totals=totals)
            stage.outline = replace(stage.outline, judged_by=column)


def of_winners(plan: Plan, spec: Spec, won: Ints, notes: Sequence[str]) -> Plan:
    """Only the settings with a 1 in ``won``, there alone, and each named by its block."""
    winners = np.flatnonzero(won.any(axis=0))
    cut = Cut(plan, spec, won[:, winners] * len(spec.seeds), notes)
    cut.agents = [replace(plan.agents[each], name=plan.agents[each].block) for each in winners]
    cut.agent_keys = plan.agent_keys[winners]
    for stage in cut.stages:
        members = (np.flatnonzero(np.isin(winners, group.agents)) for group in stage.groups)
        pairs = zip(stage.groups, members, strict=True)
        stage.groups = [replace(group, agents=agents) for group, agents in pairs if len(agents)]
    return cut
