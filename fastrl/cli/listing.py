"""fastrl list: the presets, agents and environments, with their parameters."""

import inspect
import json
import shutil
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from .. import presets
from ..errors import InputError, suggestion

if TYPE_CHECKING:
    from ..settings import Settings
    from ..settings.parameters import Parameter


def list_all(
    name: Annotated[
        str | None,
        typer.Argument(help="Only this agent or environment, or this preset's sweep file."),
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the parameters as Markdown tables.")
    ] = False,
) -> None:
    """List the presets, agents and environments, with parameters and defaults."""
    sections, files = _sections(), presets.files()
    kinds = {kind: cls for classes in sections.values() for kind, cls in classes.items()}
    if name is None and markdown:
        typer.echo(parameter_tables(), nl=False)
    elif name is None:
        typer.echo("Presets\n")
        for preset, path in files.items():
            typer.echo(_entry(preset, path.read_text("utf-8").splitlines()[0].lstrip("# "), 2))
        for title, classes in sections.items():
            typer.echo(f"\n{title}\n\n" + "\n\n".join(map(_as_text, classes.values())))
    elif name in kinds or name in files:
        if name in kinds:
            typer.echo((_as_markdown if markdown else _as_text)(kinds[name]))
        if name in files:
            typer.echo(("\n" if name in kinds else "") + files[name].read_text("utf-8"), nl=False)
    else:
        raise InputError(f"there is nothing named {name!r}; {suggestion(name, [*kinds, *files])}")


def parameter_tables() -> str:
    """Every built-in agent's and environment's parameters, as Markdown."""
    parts = []
    for title, classes in _sections().items():
        parts += [f"## {title}", *map(_as_markdown, classes.values())]
    return "\n\n".join(parts) + "\n"


def _sections() -> dict[str, dict[str, type["Settings"]]]:
    from ..registry import built_in
    from ..settings import Agent, Environment

    return {"Agents": {**built_in(Agent)}, "Environments": {**built_in(Environment)}}


def _as_text(cls: type["Settings"]) -> str:
    lines = [_entry(f"{cls.kind} ({cls.family})", _summary(cls), 2)]
    for name, parameter in cls.parameters().items():
        default = _default(parameter)
        heading = f"{name} = {default}" if default else name
        need = "required: " if parameter.required else ""
        lines.append(_entry(heading, f"{parameter.meaning} ({need}{parameter.allowed})", 4))
    return "\n".join(lines)


def _as_markdown(cls: type["Settings"]) -> str:
    lines = [f"### `{cls.kind}`", "", f"{_summary(cls)} In Python: `{cls.__name__}`."]
    if cls.parameters():
        lines += ["", "| Parameter | Default | Takes | Meaning |", "|---|---|---|---|"]
    for name, parameter in cls.parameters().items():
        default = (
            "required" if parameter.required else (text := _default(parameter)) and f"`{text}`"
        )
        cells = f"`{name}`", default, parameter.allowed, parameter.meaning
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines)


def _entry(heading: str, text: str, indent: int) -> str:
    start = f"{' ' * indent}{heading}  ".ljust(32)
    width = max(shutil.get_terminal_size((100, 24)).columns, 60)
    return textwrap.fill(text, width, initial_indent=start, subsequent_indent=" " * 32) or start


def _summary(cls: type["Settings"]) -> str:
    return " ".join((inspect.getdoc(cls) or "").split("\n\n")[0].split()).replace("``", "`")


def _default(parameter: "Parameter") -> str:
    """As TOML writes it, or nothing."""
    return "" if parameter.required or parameter.default is None else json.dumps(parameter.default)
