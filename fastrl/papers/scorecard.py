"""The table of claims that ``fastrl reproduce`` ends with."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from rich.text import Text

from ..reports import tables
from ..reports.terminal import new_table, plain_console
from .verdicts import FAILS, HOLDS, UNCLEAR, Claim

Claims = dict[str, list[Claim]]  # by preset
Remarks = Mapping[str, Sequence[str]]  # what follows a preset's table

_HEADINGS = "Claim", "Measured (95% interval)", "Needs", "Verdict"
_COLOURS = {HOLDS: "green", FAILS: "bold red", UNCLEAR: "yellow"}


def print_claims(claims: Claims, remarks: Remarks) -> None:
    console = plain_console()
    for preset, found in claims.items():
        table = new_table(*_HEADINGS, left=len(_HEADINGS))
        table.columns[-1].no_wrap = True
        for claim in found:
            coloured = Text(claim.verdict, _COLOURS[claim.verdict])
            table.add_row(claim.text, "\n".join(_figures(claim)), claim.requirement, coloured)
        console.print(f"\n{preset}", style="bold")
        console.print(table)
        for remark in remarks.get(preset, ()):
            console.print(remark)

    listed = [(preset, claim) for preset, found in claims.items() for claim in found]
    holding = sum(claim.verdict == HOLDS for _, claim in listed)
    console.print(f"\nClaims that hold: {holding} of {len(listed)}.")
    for verdict, heading in (FAILS, "These do not hold:"), (UNCLEAR, "These seeds cannot settle:"):
        if lines := [f"  {c.text} ({preset})" for preset, c in listed if c.verdict == verdict]:
            console.print(heading, style=_COLOURS[verdict])
            console.print("\n".join(lines))


def write_claims(claims: Claims, remarks: Remarks, folder: Path) -> None:
    """Write ``claims.md`` to be read, and ``claims.csv`` with a row for each measured figure."""
    lines, rows = [], []
    for preset, found in claims.items():
        lines += [f"### `{preset}`\n", f"| {' | '.join(_HEADINGS)} |", "|---" * 4 + "|"]
        for claim in found:
            verdict = f"**{FAILS}**" if claim.verdict == FAILS else claim.verdict
            cells = claim.text, "<br>".join(_figures(claim)), claim.requirement, verdict
            lines.append(f"| {' | '.join(cells)} |")
            about = {"preset": preset, "claim": claim.text, "verdict": claim.verdict}
            for name, estimate in claim.figures.items():
                rows.append({**about, "needs": claim.requirement, "figure": name, **vars(estimate)})
        lines.append("")
        lines += [f"{remark}\n" for remark in remarks.get(preset, ())]
    (folder / "claims.md").write_text("\n".join(lines), encoding="utf-8")
    tables.write_csv(pd.DataFrame(rows), folder / "claims.csv")


def _figures(claim: Claim) -> list[str]:
    return [f"{name}: {estimate}" for name, estimate in claim.figures.items()]
