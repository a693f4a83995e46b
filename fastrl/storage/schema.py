"""What the columns and names of stored runs mean, as their sweeps declared it."""

from dataclasses import dataclass

from ..settings.measures import Measure
from .manifest import Axis, StoredEnvironment, StoredSetting


@dataclass(frozen=True)
class Schema:
    curves: dict[str, Measure]
    totals: dict[str, Measure]  # the result columns of `runs`
    parameters: list[str]  # its columns of settings
    environment_parameters: list[str]  # those of them that are the environments'
    word_columns: dict[str, str]  # beside a column of numbers, for a parameter that takes either
    axes: list[Axis]  # each named by its column
    environments: dict[str, StoredEnvironment]  # by their names in `runs`
    agents: dict[str, StoredSetting]
