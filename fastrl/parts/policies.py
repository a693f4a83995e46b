"""The two satisficing rules."""

from typing import Literal

from ..kernels.adapters.arguments import give, take, unpadded
from ..kernels.adapters.own import Part
from ..kernels.array_types import Floats
from ..kernels.bandit import policies
from ..kernels.compiler.state import scratch
from ..kernels.numerics.arrays import ABSENT, padded
from ..kernels.numerics.checks import LARGEST, valid_choice, valid_number
from ..settings.parameters import checked
from .sizes import count_of

Satisfied = Literal["shift", "proportional"]


class _Satisficing(Part):
    def __init__(self, arms: int, policy: policies.Policy) -> None:
        super().__init__()
        self._policy, self._out = policy, unpadded(arms)
        self._shares, self._values = scratch(padded(arms)), scratch(padded(arms, 0.0, ABSENT))

    def choose(self, shares: Floats, values: Floats, aleph: float) -> int:
        """Choose an arm. ``shares`` need not sum to 1, so they may be counts."""
        whole = self._take(shares, values)
        arm = self._policy.choose(self._shares, whole, self._values, valid_number(aleph), self.rng)
        return valid_choice(arm, len(self._out))

    def probabilities(self, shares: Floats, values: Floats, aleph: float, out: Floats) -> None:
        """Fill ``out`` with the law of `choose`."""
        whole = self._take(shares, values)
        self._policy.chances(self._shares, whole, self._values, valid_number(aleph), self._out)
        give(out, self._out)

    def _take(self, shares: Floats, values: Floats) -> float:
        take(self._values, values, len(self._out), -LARGEST)
        return take(self._shares, shares, len(self._out), 0.0) or 1.0


class RS(_Satisficing):
    """Takes the largest s (E - ℵ)."""

    def __init__(self, arms: int) -> None:
        arms = int(count_of("arms", arms))
        super().__init__(arms, policies.RS(arms))


class SRS(_Satisficing):
    """Draws the arms whose shares fall short of those that RS would settle on.

    Args:
        arms: How many.
        satisfied: Once an arm reaches ℵ, take the best, or draw by s (E - ℵ).
    """

    def __init__(self, arms: int, satisfied: Satisfied = "shift") -> None:
        arms = int(count_of("arms", arms))
        is_proportional = checked("satisfied", Satisfied, satisfied) == "proportional"
        super().__init__(arms, policies.SRS(arms, is_proportional))
