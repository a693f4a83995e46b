"""Give each setting its block's name and the values that tell it from its namesakes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from ..errors import blaming
from ..registry import S
from ..settings import Environment, Settings
from ..settings.declared import Declared, parameters_of
from ..settings.problems import Problem
from ..text import as_text, printable
from ..user_code.adopted import OwnAgent
from .blocks import Block
from .idle import IdleParameters

_LONGEST_VALUE = 40


@dataclass(frozen=True, slots=True)
class Named(Generic[S]):
    name: str
    block: str
    settings: S
    identity: str
    # Blocks with different names may hold the same settings. The first is copy 0.
    copy: int
    only_in: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what the user should be told of its block


def name_settings(blocks: Sequence[Block[S]], problems: Sequence[Problem] = ()) -> list[Named[S]]:
    """Expand the blocks, dropping repeats under one name. Agents are set up for ``problems``."""
    found: dict[tuple[str, str], S] = {}
    written: dict[str, list[str]] = {}
    only_in: dict[tuple[str, str], tuple[str, ...]] = {}
    idle = IdleParameters(blocks)
    for block in blocks:
        written.setdefault(block.name, []).extend(block.axes)
        for settings in block.expand():
            if isinstance(settings, OwnAgent):
                with blaming(block.place):
                    settings.set_up(problems)
            key = block.name, idle.first_alike(block, settings).identity()
            if block.only_in and (key in only_in or key not in found):
                only_in[key] = only_in.get(key, ()) + block.only_in
            elif only_in:
                only_in.pop(key, None)
            found.setdefault(key, settings)
    namesakes: dict[str, list[S]] = {}
    for (block_name, _), settings in found.items():
        namesakes.setdefault(block_name, []).append(settings)
    names = {name: iter(_names(name, group, written[name])) for name, group in namesakes.items()}

    named = []
    taken: dict[str, int] = {}
    copies: defaultdict[str, int] = defaultdict(int)
    for (block_name, identity), settings in found.items():
        name = next(names[block_name])
        while name in taken:
            taken[name] += 1
            name = f"{name} #{taken[name]}"
        taken[name] = 1
        places = only_in.get((block_name, identity), ())
        notes = idle.notes.get(block_name, ())
        named.append(Named(name, block_name, settings, identity, copies[identity], places, notes))
        copies[identity] += 1
    return named


def _names(block: str, group: Sequence[Settings], written: list[str]) -> list[str]:
    """Environments that read different files are called after them."""
    files = [file for settings in group if (file := _file(settings))]
    if len(files) < len(group) or len(set(files)) < 2:
        return [" ".join([block, *words]) for words in _differences(group, written)]
    names = {}
    for file, label in _file_labels(set(files)).items():
        positions = [position for position, own in enumerate(files) if own == file]
        readers = [group[position] for position in positions]
        start = [label] if block == readers[0].kind else [block, label]
        for position, words in zip(positions, _differences(readers, written), strict=True):
            names[position] = " ".join([*start, *words])
    return [names[position] for position in range(len(group))]


def _file(settings: Settings) -> Path | None:
    """The first file among an environment's parameters."""
    values = settings.parameter_values().values() if isinstance(settings, Environment) else ()
    return next((value for value in values if isinstance(value, Path)), None)


def _file_labels(files: set[Path]) -> dict[Path, str]:
    """The shortest ends of the paths that tell them apart."""
    labels = {file: file.name.partition(".")[0] or file.name for file in files}
    for parts in range(1, max(len(file.parts) for file in files) + 1):
        uses = Counter(labels.values())
        labels |= {f: Path(*f.parts[-parts:]).as_posix() for f in files if uses[labels[f]] > 1}
    return {file: printable(label) for file, label in labels.items()}


def _differences(group: Sequence[Settings], written: list[str]) -> list[list[str]]:
    """For each member, ``key=value`` for every key on which the members of its kind differ."""
    kinds: dict[type[Declared], list[int]] = {}
    for position, settings in enumerate(group):
        kinds.setdefault(type(settings.given), []).append(position)
    words = [[settings.kind] if len(kinds) > 1 else [] for settings in group]
    for cls, positions in kinds.items():
        keys = dict.fromkeys(
            key for key in (*written, *parameters_of(cls)) if key in parameters_of(cls)
        )
        for key in keys if len(positions) > 1 else ():
            values = [getattr(group[position].given, key) for position in positions]
            if all(value is values[0] for value in values):
                continue
            heeded = [position for position in positions if key not in group[position].idle]
            values = [getattr(group[position].given, key) for position in heeded]
            texts = _texts(values)
            if len(set(texts)) > 1:
                for position, value, text in zip(heeded, values, texts, strict=True):
                    if value is not None:
                        words[position].append(f"{key}={text}")
    return words


def _texts(values: list[Any]) -> list[str]:
    """Numbers get as few digits as keep them apart; long values are numbered."""
    numbers = {value for value in values if isinstance(value, float)}
    digits = next(d for d in range(4, 18) if len({f"{n:.{d}g}" for n in numbers}) == len(numbers))
    long: dict[str, int] = {}
    texts = []
    for value in values:
        if isinstance(value, float):
            text = repr(float(f"{value:.{digits}g}")).removesuffix(".0")
        elif len(text := as_text(value)) > _LONGEST_VALUE or not text.isprintable():
            text = f"#{long.setdefault(text, len(long) + 1)}"
        texts.append(text)
    return texts
