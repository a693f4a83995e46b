"""Which settings share a panel, and what the panel is called."""

import pandas as pd

from ..analysis import shape
from ..storage.schema import Schema
from .parameter_axes import value_text


def labels(schema: Schema, columns: list[str]) -> dict[str, str]:
    """What the user calls each column. A parameter's words have a column, but no name, apart."""
    parameters = {words: numbers for numbers, words in schema.word_columns.items()}
    return {column: parameters.get(column, column) for column in columns}


def environments(settings: pd.DataFrame, schema: Schema, axes: tuple[str, ...]) -> "pd.Series[str]":
    """Each setting's panel. Environments share one if they differ only along its axes."""
    own, names = schema.environment_parameters, settings["environment"].astype(str)
    if not set(own) & set(axes):
        return names
    first = settings.set_index(names).loc[lambda rows: ~rows.index.duplicated()]
    first = first[[*own, "measure"]].assign(
        block=[schema.environments[name].block for name in first.index],
        copy=first.groupby(own, dropna=False).cumcount(),  # they differ in a list or a table
    )
    rest = [name for name in own if name not in axes]
    spoken, titles = labels(schema, rest), {}
    for _, group in first.groupby([*rest, "measure", "copy"], dropna=False, sort=False):
        row, blocks = group.iloc[0], group["block"].unique()
        telling = shape.varying(first[first["block"].isin(blocks)], rest)
        words = [
            f"{spoken[name].removeprefix('env_')}={value_text(row[name])}"
            for name in telling
            if pd.notna(row[name])
        ]
        title = str(row.name) if len(group) == 1 else " ".join([", ".join(blocks), *words])
        titles[tuple(group.index)] = title
    numbers = (given := pd.Series(list(titles.values()))).groupby(given).cumcount()
    by_name = {
        name: title + f" #{number + 1}" * bool(number)
        for (group, title), number in zip(titles.items(), numbers, strict=True)
        for name in group
    }
    return names.map(by_name)
