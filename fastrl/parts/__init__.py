"""What the built-in agents are made of, for agents written from nothing.

Make one in ``setup`` and keep it as an attribute. Each run gets its own copy.
"""

from .learning import Estimates, Ridge, Trail
from .policies import RS, SRS

__all__ = ["RS", "SRS", "Estimates", "Ridge", "Trail"]
