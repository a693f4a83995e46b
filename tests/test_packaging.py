import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_package_is_installed():
    """They are listed by hand, since kernels/ installs under another name."""
    found = {
        ".".join(["fastrl", *file.parent.relative_to(ROOT).parts]).replace(
            "fastrl.fastrl", "fastrl"
        )
        for folder in ("fastrl", "kernels")
        for file in (ROOT / folder).rglob("__init__.py")
    }
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    assert set(project["tool"]["setuptools"]["packages"]) == found
