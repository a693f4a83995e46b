"""Every example in the manual runs, page by page, in an empty folder."""

import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

import fastrl
from fastrl.cli import main
from fastrl.cli.listing import parameter_tables

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BENCH_PAGES = sorted((ROOT / "bench").glob("*.md"))
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
RUN = {"python", "toml", "console"}


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def command(line):
    program, *arguments = shlex.split(line, comments=True)
    assert program == "fastrl"
    with pytest.raises(SystemExit) as stopped:
        main(arguments)
    assert stopped.value.code == 0, line


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if RUN & {block[0] for block in blocks(page)}],
    ids=lambda p: p.name,
)
@pytest.mark.slow
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, title, text in blocks(page):
        if title:
            Path(title).write_text(text, encoding="utf-8")
            sys.path_importer_cache.clear()
        if language == "python" and not title:
            exec(compile(text, str(page), "exec"), namespace)
        elif language == "toml":
            if f"$ fastrl tune {title}" not in page.read_text(encoding="utf-8"):
                assert fastrl.sweep(title or tomllib.loads(text)).runs.error.isna().all()
        elif language == "console":
            for line in re.findall(r"^\$ (.*)", text, re.MULTILINE):
                command(line)


@pytest.mark.parametrize(
    "page", PAGES + BENCH_PAGES, ids=lambda page: page.relative_to(ROOT).as_posix()
)
def test_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)(?:#([^)]+))?\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if page.parent == ROOT / "docs":  # The site holds nothing else.
            assert path.resolve().is_relative_to(page.parent.resolve()), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    names = [page.name for page in PAGES[1:] if page.name != "index.md"]
    assert [name for name in names if f"(docs/{name})" not in readme] == []


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert [name for name in fastrl.__all__ if not re.search(rf"fastrl\.{name}\b", reference)] == []


def test_the_parameter_page_is_current():
    assert parameter_tables() in (ROOT / "docs/parameters.md").read_text(encoding="utf-8")
