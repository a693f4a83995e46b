"""Grid mazes."""

import functools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, ValidationInfo

from ..errors import InputError, suggestion
from ..inputs.mazes.grids import BUILT_IN, Grid, read_maze
from ..kernels.adapters.methods import EpisodicEnvironmentMethods
from ..kernels.episodic import environments
from ..settings import Environment
from ..settings.measures import LENGTH
from ..settings.parameters import Count, File, Index, Probability, locate
from ..settings.problems import EpisodicProblem, default_max_steps

WALL_CODES = 16
# Only a maze's marks; or a start and a goal among other things, with no ending like a file's.
_ONE_ROW = re.compile(r"[SGsg.# ]*|(?=.*S)(?=.*G)(?!.*(/|\.[a-z]+$)).*[.#].*")


def _find_map(value: Any, info: ValidationInfo) -> Any:
    """Tell a name, the rows and a file's name apart."""
    if isinstance(value, str):
        if value in BUILT_IN or "\n" in value or _ONE_ROW.fullmatch(value):
            return value
        if not Path(value).suffix and not Path(info.context or "", value).is_file():
            if "#" in value:
                return value
            raise InputError(f"{value!r} is no file or built-in map; {suggestion(value, BUILT_IN)}")
    return locate(value, info)


class Maze(Environment, EpisodicEnvironmentMethods):
    """Move up, down, left or right from S. Entering G pays 1 and ends the episode."""

    kind, family = "maze", "episodic"

    map: Annotated[
        str | Path,
        AfterValidator(_find_map),
        "'dyna', 'blocking', 'shortcut', a text or Moving AI file, or the rows as one string",
    ] = field(default="dyna", kw_only=False)
    scale: Annotated[Count, "each cell becomes a block this wide"] = 1
    start: Annotated[tuple[Index, Index] | None, "[row, column], in place of S"] = None
    goal: Annotated[tuple[Index, Index] | None, "[row, column], in place of G"] = None
    scenario: Annotated[File | None, "a Moving AI .scen file that gives the start and goal"] = None
    problem: Annotated[int | None, "the row of the scenario, from 0; -1 is the last"] = None
    slip: Annotated[Probability, "chance that a move is replaced by a random one"] = 0.0
    step_reward: Annotated[float, "paid on every step but the one into the goal"] = 0.0
    sees: Annotated[
        Literal["position", "walls"], "its cell, or only which neighbours are blocked"
    ] = "position"
    max_steps: Annotated[
        Count | None, "where an episode is cut; by default 1,000 x states, and at least 100,000"
    ] = None

    def load(self) -> "MazeProblem":
        grid = read_maze(
            self.map,
            scale=self.scale,
            start=self.start,
            goal=self.goal,
            scenario=self.scenario,
            problem=self.problem,
        )
        return MazeProblem(
            states=WALL_CODES if self.sees == "walls" else len(grid.cells),
            actions=4,
            max_steps=self.max_steps or default_max_steps(len(grid.cells)),
            shortest=grid.shortest,
            reward_range=(min(self.step_reward, 1), max(self.step_reward, 1)),
            pays_only_at_end=self.step_reward == 0,
            judged_by=LENGTH,
            grid=grid,
            slip=self.slip,
            step_reward=self.step_reward,
            aliased=self.sees == "walls",
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class MazeProblem(EpisodicProblem):
    has_one_step_reward = True

    grid: Grid
    slip: float
    step_reward: float
    aliased: bool

    def build(self) -> environments.Maze:
        grid = self.grid
        seen = grid.walls if self.aliased else None
        return environments.Maze(
            self.marked_moves, grid.start, grid.change_at, self.slip, self.step_reward, seen
        )

    @functools.cached_property
    def marked_moves(self) -> NDArray[np.uint32]:
        moves = self.grid.moves
        return moves + self.grid.goal[moves] * np.uint32(environments.INTO_GOAL)

    @functools.cached_property
    def views(self) -> NDArray[np.uint32]:
        positions = np.arange(len(self.grid.cells), dtype=np.uint32)
        return self.grid.walls if self.aliased else np.tile(positions, (len(self.grid.moves), 1))

    @functools.cached_property
    def outcomes(self) -> environments.Outcomes:
        moves, goal = self.grid.moves, self.grid.goal
        offsets = len(goal) * np.arange(len(moves), dtype=np.uint32)
        return environments.Outcomes(
            actions=4,
            first=np.arange(moves.size + 1),
            after=(moves + offsets[:, None, None]).ravel(),
            probability=np.broadcast_to(1.0, moves.size),
            terminal=goal[moves].ravel(),
            starts=(offsets + np.uint32(self.grid.start))[:, None],
            start_probability=np.ones(1),
            slip=self.slip,
            places=np.tile(self.grid.cells, (len(moves), 1)) if self.slip else None,
        )
