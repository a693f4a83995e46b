"""The replay of a log of choices."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from ..kernels.array_types import Floats
from ..kernels.bandit import replay
from ..settings.measures import REWARD
from ..settings.problems import BanditProblem
from .data import Column, Columns, FromTable

if TYPE_CHECKING:
    from ..inputs.bandits import logs


class Log(FromTable):
    """An unbiased replay of logged choices. A step is a row, whether or not it can be used."""

    kind = "log"

    arm: Annotated[Column, "the column of the arm that was chosen"]
    reward: Annotated[Column, "the column of its reward"]
    propensity: Annotated[
        Column | None, "the column of that choice's probability, unless arms were logged uniformly"
    ] = None
    contexts: Annotated[Columns, "the context's columns, encoded as a dataset's are"] = ()

    def load(self) -> "LogProblem":
        from ..inputs.bandits.logs import read_log

        log = read_log(
            self.path,
            arm=self.arm,
            reward=self.reward,
            propensity=self.propensity,
            contexts=self.contexts,
            header=self.header,
            missing=self.missing,
        )
        return LogProblem(
            arms=log.arms,
            features=log.contexts.shape[1],
            is_replay=True,
            judged_by=REWARD,
            notes=log.notes,
            rows=len(log.arm),
            reward_range=(log.reward.min(), log.reward.max()),
            log=log,
            keep=log.propensity.min() / log.propensity,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class LogProblem(BanditProblem):
    log: "logs.Log"
    keep: Floats

    def build(self) -> replay.Replay:
        return replay.Replay(self.log.contexts, self.log.arm, self.log.reward, self.keep)
