"""One setting of a user's class, set up and fitted with its guard."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..kernels.adapters import guards
from ..kernels.adapters.adjusting import ADJUSTABLE
from ..kernels.adapters.methods import ArmsMethods
from ..kernels.adapters.own import Draws, NoParts, Part, Parts
from ..kernels.adapters.parent_agents import NoParentAgent
from ..kernels.adapters.parent_environments import BanditParent, EpisodicParent, NoParentEnvironment
from ..kernels.compiler.state import Alias, ArrayPlan, State, materialised
from ..kernels.numerics.random import Stream
from ..settings.declared import Declared, DeclaredAgent, parameters_of, values_of
from ..settings.measures import CURVES, TOTAL_STEPS
from ..settings.problems import Problem, default_max_steps, problem_of
from .attributes import as_attribute, digest, freeze
from .code import OwnCode, is_method
from .drafts import Unbuilt, run_setup

_COLUMNS = {"run", "seed", "agent", "environment", "t", "error", TOTAL_STEPS.name, *CURVES}
_BLOCK_KEYS = {"kind", "name", "samples"}


class Original(NamedTuple):
    """What a trace needs to run a state as the user's own class."""

    cls: type
    others: dict[str, Any]  # the attributes that compiled code cannot use
    aliases: frozenset[str]


class Built(NamedTuple):
    guard: Any
    digest: str  # of all that setup produced
    originals: dict[type, Original]  # by the class of the state
    parent_sizes: dict[str, Any]


# Builds an agent that setup has kept as a part, on the owner's stream.
BuildPart = Callable[[Any, Stream], Built]


def build_agent(
    code: OwnCode, given: Declared, sizes: dict[str, int], stream: Stream, build_part: BuildPart
) -> Built:
    def make_table(sizes: dict[str, int]) -> Any:
        return materialised(parent_of(code, given).build(problem_of(sizes)).weights)

    unbuilt, known = Unbuilt(sizes, make_table), sizes | values_of(given)
    arguments = [size for name, size in sizes.items() if name != "max_steps"]
    draft = run_setup(
        code.cls, known | {n: s for n, s in sizes.items() if n != "max_steps"}, unbuilt, *arguments
    )
    if "max_steps" not in code.uses.mentioned and draft.get("max_steps") is sizes.get("max_steps"):
        draft.pop("max_steps", None)
    parent: Any = NoParentAgent()
    aliases, adjustable = {}, set()
    if code.parent:
        settings = parent_of(code, given)
        adjustable = set(filter(settings.is_adjustable, ADJUSTABLE.keys() & settings.parameters()))
        settings = dataclasses.replace(settings, **{name: draft[name] for name in adjustable})
        parent = settings.as_parent(problem_of(unbuilt.sizes), code.uses)
        parent.agent.rng = stream
        vars(parent.agent).update(
            {"weights": unbuilt.weights} if "weights" in vars(unbuilt) else {}
        )
        for name in sorted(adjustable):
            draft[name] = getattr(settings, name)
            if name in code.uses.assigned:
                parent.adjusted = ADJUSTABLE[name](draft[name], parent.adjusted)
                aliases[name] = Alias(parent.adjusted, "value")
    own = _Own(code, given, draft, sizes, adjustable)
    is_bandit = code.family == "bandit"
    cls = guards.BanditAgentGuard if is_bandit else guards.EpisodicAgentGuard
    size = sizes["features" if is_bandit else "actions"]
    built = own.build(cls, size, parent, aliases, stream, build_part)
    holder = parent.agent if code.parent else built.guard.own
    for name in (
        ("weights", "rewards", "monitor") if code.parent else ("weights",)
    ):  # for the driver
        if name in vars(holder) and (code.parent or isinstance(holder.weights, ArrayPlan)):
            value = vars(holder)[name]
            setattr(built.guard, name, value if isinstance(value, State) else Alias(holder, name))
    of_parent = {"sizes": unbuilt.sizes}
    if "weights" in vars(unbuilt):
        of_parent["weights"] = parent.agent.weights
    return built._replace(
        digest=built.digest + digest(of_parent, sizes), parent_sizes=unbuilt.sizes
    )


def build_environment(code: OwnCode, given: Declared) -> tuple[Built, Problem]:
    original = parent_of(code, given).load() if code.parent else None
    known = values_of(given) | (original.sizes if original else {})
    draft = run_setup(code.cls, known, Unbuilt({}, dict))
    sizes = _sizes(code, code.members | draft)
    parent: Any = NoParentEnvironment()
    aliases, stream = {}, Stream()
    if original:
        kernel, before = original.build(), original.sizes
        kernel.rng = stream
        if code.family == "bandit":
            has_means = issubclass(code.cls, ArmsMethods) and "means" in code.uses.mentioned
            parent = BanditParent(kernel, before["arms"], has_means)
            aliases = {"means": Alias(kernel, "means")} if has_means else {}
        else:
            departs = any(sizes[name] != before[name] for name in ("states", "actions"))
            parent = EpisodicParent(kernel, before["actions"], departs)
            is_theirs = "position" in draft or "position" in code.members
            aliases = {} if is_theirs else {"position": Alias(parent, "position")}
    is_bandit = code.family == "bandit"
    cls = guards.BanditEnvironmentGuard if is_bandit else guards.EpisodicEnvironmentGuard
    own = _Own(code, given, draft, sizes, set(sizes))
    built = own.build(
        cls, sizes["features" if is_bandit else "states"], parent, aliases, stream, None
    )
    changes: dict[str, Any] = {"guarded": built.guard, "measures": code.measures, **sizes}
    if original and "step" in code.uses.defined:
        changes["reward_range"] = None
        changes["judged_by"] = original.judged_by if original.log else None
    problem = dataclasses.replace(original or problem_of(sizes), **changes)
    return built._replace(digest=built.digest + repr(sizes)), problem


def parent_of(code: OwnCode, given: Declared) -> Any:
    """The built-in parent alone, with these values."""
    return code.parent(**{name: getattr(given, name) for name in parameters_of(code.parent)})


def _sizes(code: OwnCode, attributes: dict[str, Any]) -> dict[str, int]:
    def size(name: str, default: int | None = None) -> int:
        found = as_attribute(attributes.get(name, default))
        if type(found) is not int or not (found > 0 or found == default):
            raise InputError(f"{code.kind}: setup must set self.{name} to a positive whole number")
        return found

    if code.family == "bandit":
        return {"arms": size("arms"), "features": size("features", 0)}
    sizes = {"states": size("states"), "actions": size("actions")}
    return sizes | {"max_steps": size("max_steps", default_max_steps(sizes["states"]))}


class _Own:
    """Sorts what setup left into a state. Of the parent's parameters, some were ``open`` to it."""

    def __init__(
        self,
        code: OwnCode,
        given: Declared,
        draft: dict[str, Any],
        sizes: dict[str, int],
        open: set[str],
    ) -> None:
        self._code, self._sizes = code, sizes
        self._inherited = set(parameters_of(code.parent)) if code.parent else set()
        self._constants = frozenset(
            (self._inherited - open) | (sizes.keys() if code.parent else set())
        )
        for name in sorted(self._inherited - open - sizes.keys()):
            if draft[name] is not getattr(given, name):
                advice = "give it as a parameter, or as the class's default"
                raise InputError(f"{code.kind}.setup: self.{name} cannot be changed; {advice}")
        constants = {name: value for name, value in code.members.items() if not is_method(value)}
        self._attributes = constants | draft
        clashes = self._attributes.keys() & code.taken | _COLUMNS & set(code.measures)
        clashes |= (parameters_of(code.cls).keys() - self._inherited) & (_BLOCK_KEYS | _COLUMNS)
        if clashes:
            raise InputError(f"{code.kind}: the name {min(clashes)!r} is taken; choose another")

    def build(
        self,
        guard: type[guards.Guard],
        size: int,
        parent: State,
        aliases: dict[str, Alias],
        stream: Stream,
        build_part: BuildPart | None,
    ) -> Built:
        code, parts, held, others, of_parts, originals = self._code, NoParts(), {}, {}, [], {}
        started: dict[int, Any] = {}
        for name, value in self._attributes.items():
            if name in self._inherited and name not in code.uses.mentioned:
                others[name] = value
            elif id(value) in started:
                held[name] = started[id(value)]
            elif isinstance(value, Part):
                held[name] = started[id(value)] = value
                vars(value).update({"rng": stream} if "rng" in vars(value) else {})
                parts = Parts(value, parts)
            elif build_part and (isinstance(value, DeclaredAgent) or hasattr(value, "as_part")):
                part = build_part(value, stream)
                held[name] = started[id(value)] = part.guard.own
                parts, originals = Parts(part.guard, parts), originals | part.originals
                of_parts.append(part.digest)
            elif (attribute := as_attribute(value)) is None:
                others[name] = value
            elif name in self._constants and isinstance(attribute, np.ndarray):
                held[name] = np.broadcast_to(attribute, attribute.shape)  # read-only
            else:
                held[name] = attribute
        produced = {name: value for name, value in others.items() if name in ADJUSTABLE}
        for name in code.measures:
            if name not in aliases and type(held.get(name)) not in (bool, int, float):
                raise InputError(f"{code.kind}: setup must set the measure self.{name} to a number")
        aliases = {name: alias for name, alias in aliases.items() if name in code.uses.mentioned}
        unusable = {
            name: _unusable(value) for name, value in others.items() if name in code.uses.mentioned
        }
        own = code.state_class(self._constants - set(aliases), unusable)()
        vars(own).update(_built_in=parent, rng=Draws(stream), **held)
        freeze(own, self._sizes)
        produced |= {name: vars(own)[name] for name in held}
        vars(own).update(aliases)
        originals[type(own)] = Original(code.cls, others, frozenset(aliases))
        return Built(
            guard(stream, own, parts, size),
            digest([produced, *of_parts], self._sizes),
            originals,
            {},
        )


def _unusable(value: Any) -> str:
    what = "None" if value is None else f"a {type(value).__name__}"
    return f"{what}; compiled methods can use numbers, arrays of numbers and parts"
