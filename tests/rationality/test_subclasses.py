"""The conditions, for the credit of a subclass of Profit Sharing."""

import pytest

from fastrl import InputError, agents
from fastrl.rationality import theorem_3


class Steep(agents.ProfitSharing):
    base: float = 0.25

    def reinforcement(self, t, reward, n):
        return reward * self.base ** (n - 1 - t)


class Doubled(agents.ProfitSharing):
    def reinforcement(self, t, reward, n):
        return 2 * super().reinforcement(t, reward, n)


class Looking(Steep):
    def reinforcement(self, t, reward, n):
        return reward * self.visited(t)[1]


class Drifting(Steep):
    def begin_run(self):
        self.base += 0.5


@pytest.mark.parametrize(
    ("agent", "credit"),
    [
        (Steep, 0.25),
        (Steep(base=0.3), 0.3),
        (Doubled, 0.5),
        (Doubled(ratio=0.2), 0.2),
        (Doubled(credit="linear"), "linear"),
        (agents.ProfitSharing(ratio=0.26), 0.26),
    ],
)
def test_the_verdict_is_that_of_the_same_credit(agent, credit):
    verdicts = (theorem_3(each, 60, rivals=3) for each in (agent, credit))
    assert len({verdict.first_failure for verdict in verdicts}) == 1


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (Looking, "depends on self.visited"),
        (Drifting, "depends on self.base"),
        (Steep(visits="last"), "last visits"),
        (agents.QLearning, "not a subclass of ProfitSharing"),
    ],
)
def test_a_credit_that_depends_on_the_run_is_refused(agent, message):
    with pytest.raises(InputError, match=message):
        theorem_3(agent, 20, rivals=3)
