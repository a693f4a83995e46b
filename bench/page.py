"""Markdown tables, and their places in bench/results.md and docs/speed.md."""

import importlib.metadata
import os
import platform
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import llvmlite.binding
from joblib import cpu_count
from threadpoolctl import threadpool_info

ROOT = Path(__file__).parents[1]
PAGES = ROOT / "bench" / "results.md", ROOT / "docs" / "speed.md"
Wanted = Callable[[object], bool]  # whether to measure the row of this name
MISSED, DIFFERENT = "**missed**", "**different**"
PACKAGES = "fastrl", "numba", "numpy", "scipy", "jax", "contextualbandits", "mabwiser"


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def heading(*cells: str) -> str:
    return f"{row(*cells)}\n|{'---|' * len(cells)}"


def verdict(target: str, is_met: bool) -> str:
    return target if is_met else f"{target}: {MISSED}"


def duration(seconds: float) -> str:
    units = ("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)
    unit, size = next((each for each in units if abs(seconds) >= 0.9995 * each[1]), units[-1])
    return f"{seconds / size:.3g} {unit}"


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    features = llvmlite.binding.get_host_cpu_features()
    vectors = [name for name in ("avx512f", "avx2", "neon") if features.get(name)]
    traits = [llvmlite.binding.get_host_cpu_name(), *vectors[:1], f"{cpu_count()} cores"]
    kernels = {
        str(blas.get("architecture")) for blas in threadpool_info() if blas["user_api"] == "blas"
    }
    versions = [f"BLAS kernel {', '.join(sorted(kernels))}"] * bool(kernels)
    if target := os.environ.get("NUMBA_CPU_NAME"):
        versions.append(f"Numba compiling for {target}")
    versions += [f"Python {platform.python_version()}", *_versions(PACKAGES)]
    processor = named[1] if named else platform.processor()
    return f"{processor} ({', '.join(traits)}), {platform.system()}; {', '.join(versions)}."


def _versions(packages: Iterable[str]) -> Iterable[str]:
    for name in packages:
        for found in list(importlib.metadata.distributions(name=name))[:1]:
            yield f"{name} {found.version}"


def home_of(section: str) -> Path:
    """The one page that has a section's markers."""
    (page,) = (page for page in PAGES if f"<!-- {section} -->\n" in page.read_text("utf-8"))
    return page


def write(section: str, lines: Sequence[str], page: Path) -> None:
    """Replace what stands between a section's two markers, and leave the rest of the page."""
    opening, closing = f"<!-- {section} -->\n", f"<!-- /{section} -->\n"
    before, rest = page.read_text(encoding="utf-8").split(opening)
    _, after = rest.split(closing)
    table = "\n".join([*lines, "", f"Measured on {hardware()}", ""])
    page.write_text(before + opening + table + closing + after, encoding="utf-8")
