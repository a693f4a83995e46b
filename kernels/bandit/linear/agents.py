"""The contextual agents. One context serves all arms."""

import math

from ...array_types import Floats
from ...compiler.formulas import over
from ...compiler.state import size
from ...compiler.vector import fma, sqrt
from ...numerics.arrays import assign, copy, fill
from ...numerics.choice import best, chances_of_best, epsilon_greedy
from ...numerics.gammas import Gammas
from ..agent import BanditAgent
from ..environments import BanditEnvironment
from ..policies import Policy
from .bonuses import Bonuses
from .preview import NoPreview
from .regression import Regression
from .reliability import Reliability


class LinearAgent(BanditAgent):
    """Plays each arm ``warmup`` times, in order, and then as `choose` says."""

    def __init__(self, model: Regression, arms: int, warmup: int) -> None:
        super().__init__()
        self.model, self.arms, self.warmup, self.steps = model, size(arms), warmup, 0
        self.due = 0

    def begin_run(self) -> None:
        self.model.begin_run()

    def see(self, x: Floats) -> None:
        self.model.see(x)

    def choose(self) -> int:
        raise NotImplementedError

    def learn(self, arm: int, reward: float) -> None:
        self.model.add(arm, reward)

    def select(self, x: Floats) -> int:
        self.see(x)
        return self.decide()

    def decide(self) -> int:
        return self.next_in_turn() if self.is_warming_up() else self.choose()

    def is_warming_up(self) -> bool:
        return self.steps < self.arms * self.warmup

    def next_in_turn(self) -> int:
        return (self.steps + self.due) // self.warmup % self.arms

    def expect(self, arm: int, change: int) -> None:
        self.due = max(self.due + change, 0)

    def feed_back(self, x: Floats, arm: int, reward: float) -> None:
        self.learn(arm, reward)
        self.steps += 1

    def update(self, x: Floats, arm: int, reward: float) -> None:
        self.see(x)
        self.model.admit(arm)
        self.feed_back(x, arm, reward)

    def values(self, x: Floats, out: Floats) -> None:
        self.see(x)
        copy(out, self.model.values[: self.arms])


class Explicit(LinearAgent):
    """An agent whose chances of choosing each arm have a formula."""

    def chances(self, out: Floats) -> None:
        raise NotImplementedError

    def probabilities(self, x: Floats, chances: Floats) -> None:
        self.see(x)
        if self.is_warming_up():
            chances[self.next_in_turn()] = 1.0
        else:
            self.chances(chances)


class LinGreedy(Explicit):
    def __init__(self, model: Regression, arms: int, warmup: int, epsilon: float) -> None:
        super().__init__(model, arms, warmup)
        self.epsilon = epsilon

    def set_epsilon(self, epsilon: float) -> None:
        self.epsilon = epsilon

    def choose(self) -> int:
        return epsilon_greedy(self.model.values, self.epsilon, self.rng)

    def chances(self, out: Floats) -> None:
        chances_of_best(self.model.values, self.epsilon, out)


class Bonused(LinearAgent):
    """An agent that adds to each E a multiple of sqrt(x'A^-1 x)."""

    def __init__(self, model: Regression, arms: int, warmup: int, preview: NoPreview) -> None:
        super().__init__(model, arms, warmup)
        self.bonuses = Bonuses(arms, model.features, model.inverses.ridge, preview)

    def consult(self, environment: BanditEnvironment) -> None:
        self.bonuses.preview.look(self.model, environment)

    def learn(self, arm: int, reward: float) -> None:
        if self.model.add(arm, reward):
            self.bonuses.preview.forget()


class LinUCB(Bonused, Explicit):
    """E + alpha sqrt(x'A^-1 x), after Li, Chu, Langford and Schapire (2010)."""

    def __init__(
        self,
        model: Regression,
        arms: int,
        warmup: int,
        preview: NoPreview,
        alpha: float,
        log_growth: bool,
    ) -> None:
        super().__init__(model, arms, warmup, preview)
        self.alpha, self.log_growth = alpha, log_growth

    def set_alpha(self, alpha: float) -> None:
        self.alpha = alpha

    def score(self) -> Floats:
        growth = math.sqrt(math.log(self.steps + 1.0)) if self.log_growth else 1.0
        fill(self.bonuses.factors, self.alpha * growth)
        return self.bonuses.score(self.model)

    def choose(self) -> int:
        return best(self.score(), self.rng)

    def chances(self, out: Floats) -> None:
        chances_of_best(self.score(), 0.0, out)


class LinTS(Bonused):
    """E + sqrt(v x'A^-1 x) N(0, 1), after Riquelme, Tucker and Snoek (2018).

    The noise's variance v is drawn from its inverse gamma posterior. ``squared`` puts v in place
    of sqrt(v), as the LinSRS authors' code does.
    """

    def __init__(
        self,
        model: Regression,
        arms: int,
        warmup: int,
        preview: NoPreview,
        shape: float,
        scale: float,
        squared: bool,
    ) -> None:
        super().__init__(model, arms, warmup, preview)
        self.gammas = Gammas(arms, shape, weight=0.5)
        self.prior_scale, self.squared = scale, squared

    def choose(self) -> int:
        model, gammas, factors, rng = self.model, self.gammas, self.bonuses.factors, self.rng
        for arm in range(self.arms):
            factors[arm] = rng.normal()
        gammas.draw(model.pulls, rng)
        for arm in range(self.arms if gammas.boosted else 0):
            gammas.draws[arm] = math.exp(max(gammas.logarithm(arm, model.pulls, rng), -300.0))
        squared_error, normal = over(model.squared_error, self.arms), over(factors, self.arms)
        v = fma(0.5, squared_error, self.prior_scale) / over(gammas.draws, self.arms)
        if self.squared:
            assign(factors, v * normal)
        else:
            assign(factors, sqrt(v) * normal)
        return best(self.bonuses.score(model), rng)


class LinSatisficer(Explicit):
    """LinRS and LinSRS, after Yoshii, Minami, Kono and Takahashi: a policy over learned shares."""

    def __init__(
        self,
        model: Regression,
        arms: int,
        warmup: int,
        policy: Policy,
        aleph: float,
        reliability: Reliability,
    ) -> None:
        super().__init__(model, arms, warmup)
        self.policy, self.aleph, self.reliability = policy, aleph, reliability

    def see(self, x: Floats) -> None:
        self.model.see(x)
        self.reliability.see(self.model.context())

    def choose(self) -> int:
        return self.choose_by(self.reliability.shares)

    def choose_by(self, shares: Floats) -> int:
        return self.policy.choose(shares, 1.0, self.model.values, self.aleph, self.rng)

    def chances(self, out: Floats) -> None:
        self.policy.chances(self.reliability.shares, 1.0, self.model.values, self.aleph, out)

    def set_aleph(self, aleph: float) -> None:
        self.aleph = aleph

    def set_learning_rate(self, learning_rate: float) -> None:
        self.reliability.learning_rate = learning_rate

    def learn(self, arm: int, reward: float) -> None:
        self.reliability.add(self.model.count, arm, self.steps)
        if self.model.add(arm, reward):
            self.reliability.descend(self.model.contexts)
