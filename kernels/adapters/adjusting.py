"""The parameters that a subclass may assign. Each is handed on before a choice or an update."""

from typing import Any

from ..compiler.state import State
from ..numerics.checks import valid_number


class Unadjusted(State):
    def apply(self, agent: Any) -> None:
        pass


class Adjusted(Unadjusted):
    def __init__(self, value: float, rest: Unadjusted) -> None:
        self.value, self.rest = value, rest

    def apply(self, agent: Any) -> None:
        self.hand_on(agent, valid_number(self.value))
        self.rest.apply(agent)

    def hand_on(self, agent: Any, value: float) -> None:
        raise NotImplementedError


class Aleph(Adjusted):
    def hand_on(self, agent: Any, value: float) -> None:
        agent.set_aleph(value)


class Epsilon(Adjusted):
    def hand_on(self, agent: Any, value: float) -> None:
        agent.set_epsilon(value)


class Temperature(Adjusted):
    def hand_on(self, agent: Any, value: float) -> None:
        if value < 0:
            raise ValueError("temperature is below 0")
        agent.set_temperature(max(value, 1e-100))  # A decay ends at 0, and is then greedy.


class Alpha(Adjusted):
    def hand_on(self, agent: Any, value: float) -> None:
        agent.set_alpha(value)


class LearningRate(Adjusted):
    def hand_on(self, agent: Any, value: float) -> None:
        agent.set_learning_rate(value)


ADJUSTABLE: dict[str, type[Adjusted]] = {
    "aleph": Aleph,
    "epsilon": Epsilon,
    "temperature": Temperature,
    "alpha": Alpha,
    "learning_rate": LearningRate,
}
