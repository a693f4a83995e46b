"""fastrl check: which rationality conditions a reinforcement function meets."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..user_code.references import is_reference, load


def check(
    credit: Annotated[
        str | None,
        typer.Argument(
            help="A geometric ratio (0.5 or 1/5), linear, or your f(t, reward, n) or subclass of "
            "ProfitSharing as module:name.",
            show_default=False,
        ),
    ] = None,
    ratio: Annotated[str | None, typer.Option(help="The ratio, given as an option.")] = None,
    actions: Annotated[int, typer.Option(min=2, help="Actions in a state, for Theorem 3.")] = 4,
    length: Annotated[
        int | None,
        typer.Option(
            min=1, help="The longest sequence, in steps.", show_default="any; 200 for a function"
        ),
    ] = None,
    reward: Annotated[float, typer.Option(help="The reward passed to a function.")] = 1.0,
) -> None:
    """Say which rationality conditions a reinforcement function meets."""
    from .. import rationality

    given = credit if ratio is None else ratio
    if given is None or (credit is not None and ratio is not None):
        raise InputError("give one ratio, 'linear' or module:function, as in: fastrl check 0.5")
    function = _load_function(given) if is_reference(given) else given

    lines = []
    for name, rivals in ("Corollary 1", 1), (f"Theorem 3 (L = {actions - 1})", actions - 1):
        try:
            verdict = rationality.theorem_3(function, length, rivals=rivals, reward=reward)
            outcome = _describe(verdict.first_failure, verdict.length)
        except rationality.UndecidedError as error:
            outcome = f"undecided: {error}"
        always = rationality.largest_safe_ratio(rivals=rivals)
        limited = rationality.largest_safe_ratio(length, rivals=rivals)
        more = f" ({float(limited):g} up to length {length})" if limited > always else ""
        lines += [f"{name}: {outcome}", f"  largest safe ratio: {always}{more}"]
    typer.echo("\n".join(lines))


def _load_function(reference: str) -> Callable[..., object]:
    function = load(reference, Path.cwd())
    if not callable(function):
        raise InputError(f"{reference} is not a function f(t, reward, n)")
    return function


def _describe(first_failure: int | None, length: int | None) -> str:
    if first_failure is not None:
        return f"fails, first at {first_failure} steps"
    return "holds at any length" if length is None else f"holds up to length {length}"
