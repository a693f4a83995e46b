"""The rationality theory of Profit Sharing (Kitagawa and Tamura), decided exactly."""

from .conditions import Verdict, corollary_1, largest_safe_ratio, theorem_3
from .credits import UndecidedError
from .policies import CycleVerdict, StateVerdict, effective_rules, lemma_1, theorem_2

__all__ = [
    "CycleVerdict",
    "StateVerdict",
    "UndecidedError",
    "Verdict",
    "corollary_1",
    "effective_rules",
    "largest_safe_ratio",
    "lemma_1",
    "theorem_2",
    "theorem_3",
]
