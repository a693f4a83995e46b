"""What workers hand to a store."""

from dataclasses import dataclass

from ..kernels.array_types import Floats, Ints


@dataclass(frozen=True)
class FinishedRuns:
    """Finished runs of one environment, ready to store."""

    runs: Ints
    seeds: Ints
    points: Ints
    errors: list[str | None]
    totals: dict[str, Floats]
    curves: dict[str, Floats]

    @property
    def has_errors(self) -> bool:
        return self.errors.count(None) < len(self.errors)

    def select(self, rows: Ints) -> "FinishedRuns":
        return FinishedRuns(
            self.runs[rows],
            self.seeds[rows],
            self.points,
            [self.errors[row] for row in rows],
            {name: values[rows] for name, values in self.totals.items()},
            {name: values[rows] for name, values in self.curves.items()},
        )
