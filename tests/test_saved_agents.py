"""Agents saved in each released format still load and go on as they did."""

import json
from pathlib import Path

import numpy as np
import pytest

import fastrl
from fastrl import saving
from tests.agents.test_contract import AGENTS, live, play

SAVED = Path(__file__).parent / "saved"
VARIED = {"sarsa": {"trace": 0.9}} | {kind: {"batch": 7} for kind in AGENTS if "lin-" in kind}


def record():
    """Add a new format's samples: python -m tests.test_saved_agents. Never rewrite old ones."""
    folder, choices = SAVED / f"format-{saving.FORMAT}", {}
    folder.mkdir()
    for kind in AGENTS:
        agent = live(kind, seed=5, **VARIED.get(kind, {}))
        play(agent, stop=101)
        agent.save(folder / f"{kind}.npz")
        choices[kind] = "".join(map(str, play(agent, 101)[0]))
    (folder / "choices.json").write_text(json.dumps(choices, indent=1) + "\n")


@pytest.mark.parametrize("file", sorted(SAVED.glob("*/*.npz")), ids=lambda file: file.stem)
def test_a_released_file_goes_on_as_it_did(file):
    choices = json.loads(file.with_name("choices.json").read_text())[file.stem]
    assert "".join(map(str, play(fastrl.load_agent(file), 101)[0])) == choices


def test_the_current_format_has_samples():
    assert {file.stem for file in SAVED.glob(f"format-{saving.FORMAT}/*.npz")} == set(AGENTS)


def rewritten(path, change):
    arrays = dict(np.load(SAVED / "format-1/profit-sharing.npz"))
    header = json.loads(str(arrays["fastrl.json"]))
    change(header, arrays)
    np.savez(path, **arrays | {"fastrl.json": json.dumps(header)})
    return path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, arrays: arrays["trail"].fill(10**9), "damaged"),
        (lambda header, arrays: arrays.update(trail=np.array([print])), "damaged"),
        (lambda header, arrays: header.update(format=99), "upgrade"),
        (lambda header, arrays: header["sizes"].update(states=11), "does not fit"),
        (lambda header, arrays: header.update(kind="this:s"), "your own code"),
        (lambda header, arrays: header["settings"].update(credit="this:s"), "your own code"),
    ],
)
def test_a_changed_file_is_refused(change, message, tmp_path):
    with pytest.raises(fastrl.InputError, match=message):
        fastrl.load_agent(rewritten(tmp_path / "agent.npz", change))


if __name__ == "__main__":
    record()
