"""The bases of agents and environments that are written from nothing.

Annotated class attributes are the parameters. ``setup`` runs in Python and gives the object its
numbers, arrays and parts; every other method is compiled.
"""

from ..kernels.adapters.own import OwnMethods
from ..settings.declared import DeclaredAgent, DeclaredEnvironment


class BanditAgent(DeclaredAgent, OwnMethods):
    """Write ``select(x)``, which returns an arm, and ``update(x, arm, reward)``."""

    def setup(self, arms: int, features: int) -> None:
        """Runs in Python, once for each setting."""


class EpisodicAgent(DeclaredAgent, OwnMethods):
    """Write ``select(state)``, which returns an action, and ``update``.

    That takes ``(state, action, reward, next_state, terminated, truncated)``.
    """

    def setup(self, states: int, actions: int) -> None:
        """Runs in Python, once for each setting. ``self.max_steps`` is known here."""


class BanditEnvironment(DeclaredEnvironment, OwnMethods):
    """Write ``setup()``, ``reset()`` and ``step(arm)``.

    ``reset`` returns the step's context, or nothing. ``step`` returns the reward, or the reward
    and the regret.
    """

    def setup(self) -> None:
        """Runs in Python, once for each setting. It sets ``arms``, and any ``features``."""


class EpisodicEnvironment(DeclaredEnvironment, OwnMethods):
    """Write ``setup()``, ``reset()`` and ``step(action)``.

    ``reset`` returns the first state, and ``step`` the next state, the reward and ``terminated``.
    """

    def setup(self) -> None:
        """Runs once, in Python. It sets ``states``, ``actions`` and any ``max_steps``."""
