"""Contextual bandit agents with a linear model for each arm."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ..errors import InputError
from ..kernels.adapters.methods import BanditAgentMethods, LinearSatisficerMethods
from ..kernels.adapters.parent_agents import LinearParent, LinearSatisficerParent
from ..kernels.bandit import policies
from ..kernels.bandit.agent import BanditAgent
from ..kernels.bandit.linear import agents
from ..kernels.bandit.linear.inverse import packed_size
from ..kernels.bandit.linear.preview import NoPreview, Preview
from ..kernels.bandit.linear.regression import Regression
from ..kernels.bandit.linear.reliability import Reliability
from ..kernels.compiler.processor import HAS_MASKS
from ..settings import Agent
from ..settings.declared import Uses
from ..settings.parameters import Count, NonNegative, Positive, Probability
from ..settings.problems import BanditProblem
from .k_armed import Satisfied

MAX_MODEL_BYTES = 4 * 2**30
LEAST_PREVIEWED = 8  # steps of a batch
MOST_PACKED_ARMS, MOST_PACKED_FEATURES = 7, 10
MOST_PACKED_NUMBERS = 2500 if HAS_MASKS else 1000


class _Linear(Agent, BanditAgentMethods):
    family = "bandit"
    interleaved, revision = 1, 2

    ridge: Annotated[Positive, "each arm's A starts as ridge x I"] = 1.0
    batch: Annotated[Count, "steps between updates of the model"] = 1
    warmup: Annotated[int, Field(ge=0, le=10**12), "pulls of each arm in turn, at the start"] = 0

    def check(self, problem: Any) -> None:
        super().check(problem)
        if not problem.features:
            raise InputError(f"{self.kind} needs contexts, and this environment has no features")
        if (nbytes := 8 * self._numbers(problem.arms, problem.features)) > MAX_MODEL_BYTES:
            raise InputError(
                f"{self.kind} would need {nbytes / 2**30:,.1f} GiB a run for {problem.arms:,} arms,"
                f" {problem.features:,} features and batch {self.batch:,}; the limit is"
                f" {MAX_MODEL_BYTES // 2**30} GiB"
            )

    def suits_packs(self, problem: BanditProblem) -> bool:
        is_few = problem.arms <= MOST_PACKED_ARMS and problem.features <= MOST_PACKED_FEATURES
        return is_few and self._numbers(problem.arms, problem.features) <= MOST_PACKED_NUMBERS

    def as_parent(self, problem: BanditProblem, uses: Uses) -> LinearParent:
        return LinearParent(self.build(problem), problem.arms, problem.features)

    def _numbers(self, arms: int, features: int) -> int:
        return arms * (2 * packed_size(features) + 10 * features) + self.batch * (features + 4)

    def _model(
        self, problem: BanditProblem, intercept: bool = False
    ) -> tuple[Regression, int, int]:
        """The arguments that every linear kernel begins with."""
        model = Regression(problem.arms, problem.features, self.ridge, self.batch, intercept)
        return model, problem.arms, self.warmup

    def _preview(self, problem: BanditProblem, features: int) -> NoPreview:
        pays = problem.shows_ahead and self.batch >= LEAST_PREVIEWED
        return Preview(problem.arms, features, self.batch) if pays else NoPreview()


class LinGreedy(_Linear):
    """Takes the best estimate."""

    kind = "lin-greedy"

    epsilon: Annotated[Probability, "chance of a random arm"] = 0.0

    def build(self, problem: BanditProblem) -> BanditAgent:
        return agents.LinGreedy(*self._model(problem), self.epsilon)


class LinUCB(_Linear):
    """Takes the largest estimate + alpha x its standard error."""

    kind = "lin-ucb"

    alpha: Annotated[NonNegative, "the weight of exploration"] = 1.0
    log_growth: Annotated[bool, "multiply alpha by sqrt(ln(t + 1))"] = False

    def build(self, problem: BanditProblem) -> BanditAgent:
        preview = self._preview(problem, problem.features)
        return agents.LinUCB(*self._model(problem), preview, self.alpha, self.log_growth)


class LinTS(_Linear):
    """Thompson sampling from a Bayesian linear regression with an intercept."""

    kind = "lin-ts"

    prior_shape: Annotated[Positive, "of the noise variance's inverse gamma prior"] = 6.0
    prior_scale: Annotated[Positive, "of the noise variance's inverse gamma prior"] = 6.0
    spread: Annotated[Literal["sd", "variance"], "what of the noise scales each draw"] = "sd"

    def build(self, problem: BanditProblem) -> BanditAgent:
        model = *self._model(problem, intercept=True), self._preview(problem, problem.features + 1)
        return agents.LinTS(*model, self.prior_shape, self.prior_scale, self.spread == "variance")


class _LinSatisficer(_Linear, LinearSatisficerMethods):
    aleph: Annotated[float, "the aspiration level"]
    learning_rate: Annotated[Positive, "of the shares' weights φ"] = 0.1
    choice_weight: Annotated[NonNegative, "the latest choice's weight in the shares' target"] = 0.1
    window: Annotated[Count, "batches over which φ's gradient is averaged"] = 5

    def as_parent(self, problem: BanditProblem, uses: Uses) -> LinearParent:
        sizes = problem.arms, problem.features
        return LinearSatisficerParent(self.build(problem), *sizes, "shares" in uses.defined)

    def _numbers(self, arms: int, features: int) -> int:
        shares = (arms + 3) * ((self.window + 2) * (features + 3) + self.batch)
        return super()._numbers(arms, features) + shares

    def _build(self, problem: BanditProblem, policy: policies.Policy) -> BanditAgent:
        shape = problem.arms, problem.features, self.batch
        reliability = Reliability(*shape, self.learning_rate, self.choice_weight, self.window)
        return agents.LinSatisficer(*self._model(problem), policy, self.aleph, reliability)


class LinRS(_LinSatisficer):
    """RS, with values and shares that depend on the context."""

    kind = "lin-rs"

    def build(self, problem: BanditProblem) -> BanditAgent:
        return self._build(problem, policies.RS(problem.arms))


class LinSRS(_LinSatisficer):
    """SRS, with values and shares that depend on the context."""

    kind = "lin-srs"

    satisfied: Satisfied = "shift"

    def build(self, problem: BanditProblem) -> BanditAgent:
        return self._build(problem, policies.SRS(problem.arms, self.satisfied == "proportional"))
