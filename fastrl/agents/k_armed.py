"""Bandit agents that ignore the context."""

from typing import Annotated, Any, Literal

from ..errors import InputError
from ..kernels.adapters.methods import BanditAgentMethods
from ..kernels.adapters.parent_agents import KArmedParent
from ..kernels.bandit import optimism, policies, sampling, satisficing
from ..kernels.bandit.agent import BanditAgent
from ..kernels.bandit.leader import Leader
from ..kernels.compiler.packs.layout import MOST_ROWS
from ..settings import Agent
from ..settings.declared import Uses
from ..settings.parameters import Positive, Probability, Rate
from ..settings.problems import BanditProblem

Satisfied = Annotated[
    Literal["shift", "proportional"],
    "once an arm reaches aleph: take the best, or draw by share x surplus",
]


class _KArmed(Agent, BanditAgentMethods):
    family = "bandit"
    reads_context = False

    def check(self, problem: Any) -> None:
        super().check(problem)
        low, high = problem.reward_range or (0, 1)
        if self._needs_unit_rewards() and (low < 0 or high > 1):
            raise InputError(
                f"{self.kind} needs rewards from 0 to 1, and these run from {low:g} to {high:g}"
            )

    def suits_packs(self, problem: BanditProblem) -> bool:
        return max(problem.arms, problem.features) <= MOST_ROWS

    def as_parent(self, problem: BanditProblem, uses: Uses) -> KArmedParent:
        return KArmedParent(self.build(problem), problem.arms)

    def _needs_unit_rewards(self) -> bool:
        return False


class _Forgetful(_KArmed):
    retention: Annotated[Rate, "multiplies every arm's count before each update"] = 1.0


class _Satisficer(_Forgetful):
    aleph: Annotated[
        float | Literal["oracle", "chernoff"],
        "the aspiration level; 'oracle' is midway between the two best true means",
    ]

    def check(self, problem: Any) -> None:
        super().check(problem)
        if self.aleph == "oracle" and not problem.knows_means:
            raise InputError("aleph: 'oracle' needs the true means, which are not known here")
        if self.aleph == "chernoff" and problem.arms != 2:
            raise InputError(f"aleph: 'chernoff' is defined for 2 arms, not {problem.arms}")

    def _needs_unit_rewards(self) -> bool:
        return self.aleph == "chernoff"

    def _build(self, arms: int, policy: policies.Policy) -> BanditAgent:
        aspiration: satisficing.Aspiration
        if isinstance(self.aleph, str):
            aspiration = (satisficing.Oracle if self.aleph == "oracle" else satisficing.Chernoff)()
        else:
            aspiration = satisficing.Aspiration(self.aleph)
        return satisficing.Satisficer(arms, policy, aspiration, self.retention)


class RS(_Satisficer):
    """Risk-sensitive satisficing: takes the largest share x (value - aleph)."""

    kind = "rs"

    def build(self, problem: BanditProblem) -> BanditAgent:
        # With a fixed aleph and nothing forgotten, only the pulled arm's score changes.
        is_steady = isinstance(self.aleph, float) and self.retention == 1
        return self._build(problem.arms, policies.RS(problem.arms, Leader() if is_steady else None))


class SRS(_Satisficer):
    """Stochastic RS: draws the arms whose shares fall short of those RS would settle on."""

    kind = "srs"

    satisfied: Satisfied = "shift"

    def build(self, problem: BanditProblem) -> BanditAgent:
        is_proportional = self.satisfied == "proportional"
        policy = policies.SRS(problem.arms, is_proportional, None if is_proportional else Leader())
        return self._build(problem.arms, policy)


class UCB1(_Forgetful):
    """Each arm once, then the largest mean + sqrt(c ln t / n)."""

    kind = "ucb1"

    c: Annotated[Positive, "the weight of exploration"] = 2.0

    def build(self, problem: BanditProblem) -> BanditAgent:
        return optimism.UCB1(problem.arms, self.c, self.retention)


class KLUCB(_Forgetful):
    """Each arm once, then the largest q with n KL(mean, q) <= ln t."""

    kind = "kl-ucb"

    def _needs_unit_rewards(self) -> bool:
        return True

    def build(self, problem: BanditProblem) -> BanditAgent:
        return optimism.KLUCB(problem.arms, self.retention)


class Thompson(_Forgetful):
    """Takes the best of one draw from each arm's Beta posterior."""

    kind = "thompson"

    prior_successes: Annotated[Positive, "of the Beta prior"] = 1.0
    prior_failures: Annotated[Positive, "of the Beta prior"] = 1.0

    def _needs_unit_rewards(self) -> bool:
        return True

    def build(self, problem: BanditProblem) -> BanditAgent:
        return sampling.Thompson(problem.arms, **self.parameter_values())


class EpsilonGreedy(_Forgetful):
    """Takes the best mean, or now and then any arm."""

    kind = "epsilon-greedy"

    epsilon: Annotated[Probability, "chance of a random arm"] = 0.1

    def build(self, problem: BanditProblem) -> BanditAgent:
        return sampling.EpsilonGreedy(problem.arms, self.epsilon, self.retention)


class Softmax(_Forgetful):
    """Draws in proportion to exp(mean / temperature)."""

    kind = "softmax"

    temperature: Annotated[Positive, "the higher, the more even the choice"] = 0.1

    def build(self, problem: BanditProblem) -> BanditAgent:
        return sampling.Softmax(problem.arms, self.temperature, self.retention)


class Exp3(_KArmed):
    """Exponential weights, for rewards that an adversary may set."""

    kind = "exp3"

    exploration: Annotated[Rate, "γ: the chance of a random arm, and the rate of learning"] = 0.1

    def _needs_unit_rewards(self) -> bool:
        return True

    def build(self, problem: BanditProblem) -> BanditAgent:
        return sampling.Exp3(problem.arms, self.exploration)


class Uniform(_KArmed):
    """Takes any arm with equal chance."""

    kind = "uniform"

    def build(self, problem: BanditProblem) -> BanditAgent:
        return sampling.Uniform(problem.arms)

    def suits_packs(self, problem: BanditProblem) -> bool:
        return not problem.features or super().suits_packs(problem)  # It never scans the arms.
