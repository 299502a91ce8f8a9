"""A world that is read and commanded by whole arrays."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self, TypeAlias, TypeVar

import numpy
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._rules import Amount, Rules, seconds
from ._table import Column, Table

Ids: TypeAlias = NDArray[numpy.uint64]
Numbers: TypeAlias = NDArray[numpy.float64]
Outcomes: TypeAlias = NDArray[numpy.object_]

_T = TypeVar("_T", bound=numpy.generic)
_OUTCOMES = numpy.array(_native.outcomes(), dtype=object)


def _ids(entities: ArrayLike | None) -> Ids:
    ids = numpy.asarray(0 if entities is None else entities)
    if ids.size and ids.dtype.kind not in "iu":
        raise TypeError(f"entities are whole numbers, as `spawn` returns them, not {ids.dtype}")
    if ids.dtype.kind == "i" and (ids < 0).any():
        raise ValueError("the ID of an entity is never negative")
    return ids.astype(numpy.uint64, copy=False)


def _plain(value: object) -> object:
    if isinstance(value, numpy.generic):
        return value.item()
    raise TypeError(f"an action cannot hold a {type(value).__name__}")


class _Crowd:
    """The arguments of one call, broadcast against each other and laid flat."""

    def __init__(self, *arguments: ArrayLike | None) -> None:
        self.shape = numpy.broadcast_shapes(
            *(numpy.shape(it) for it in arguments if it is not None)
        )

    def ids(self, entities: ArrayLike | None) -> Ids:
        return numpy.broadcast_to(_ids(entities), self.shape).ravel()

    def numbers(self, amounts: ArrayLike) -> Numbers:
        return numpy.broadcast_to(numpy.asarray(amounts, numpy.float64), self.shape).ravel()

    def named(self, amounts: Mapping[str, ArrayLike]) -> dict[str, Numbers]:
        return {name: self.numbers(each) for name, each in amounts.items()}

    def shaped(self, flat: NDArray[_T]) -> NDArray[_T]:
        shaped: NDArray[_T] = flat.reshape(self.shape)[()]
        return shaped

    def command(
        self,
        call: Callable[[Ids, Ids], NDArray[numpy.uint8]],
        on: ArrayLike | None,
        by: ArrayLike | None,
    ) -> Outcomes:
        return self.shaped(_OUTCOMES[call(self.ids(on), self.ids(by))])


class World:
    """All the state of one game.

    An entity is a whole number, which means the same in a saved or pickled copy of its world.
    Arguments that name entities or amounts broadcast as NumPy's do, and the result has their
    shape, or is a scalar. A command gives each entity's outcome: `"ok"`, or why it was refused.
    """

    def __init__(self, rules: Rules, seed: int = 0) -> None:
        self._begin(rules, _native.World(rules._project, seed))

    def _begin(self, rules: Rules, native: _native.World) -> None:
        self._rules, self._native = rules, native
        self._areas: dict[str, Ids] = {}
        self._recorded: list[str] = []

    @classmethod
    def load(cls, rules: Rules, save: bytes) -> Self:
        """A world from what `save`, a game or `massforge run --save` wrote."""
        world = cls.__new__(cls)
        world._begin(rules, _native.World.load(rules._project, save))
        return world

    def save(self) -> bytes:
        """All that gameplay depends on, but not the areas or the events."""
        return self._native.save()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": self.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._native = _native.World.load(self._rules._project, state["_native"])
        self._native.record_events(self._recorded)
        if self._areas:
            self._native.set_areas(self._areas)

    def __len__(self) -> int:
        return self._native.count()

    def __repr__(self) -> str:
        return f"<World of {len(self)} entities at {self.time:g}s>"

    @property
    def rules(self) -> Rules:
        """The rules that it runs on."""
        return self._rules

    def state_hash(self) -> int:
        """The same on every machine and in every language, for the same rules, seed and calls."""
        return self._native.state_hash()

    def reseed(self, seed: int) -> None:
        """Starts the generator again, so that copies of one world can meet different luck."""
        self._native.reseed(seed)

    def start_recording(self) -> None:
        """Keeps every later command in memory, for `replay` or `massforge replay`."""
        self._native.start_recording()

    def stop_recording(self) -> bytes:
        """Ends the recording, and gives its file."""
        return self._native.stop_recording()

    # Time

    @property
    def time(self) -> float:
        """The game time, in seconds."""
        return self._native.time()

    @property
    def dilation(self) -> float:
        """What each later span is scaled by."""
        return self._native.dilation()

    @dilation.setter
    def dilation(self, dilation: float) -> None:
        self._native.set_dilation(dilation)

    def advance(self, span: Amount) -> None:
        """Moves time on by seconds or by text such as `"2min"`, stopping at every deadline.

        After Ctrl-C the world is whole, and `time` says how far it came.
        """
        self._native.advance(seconds(span))

    def tick(self, span: Amount) -> None:
        """Runs one pass of bounded work, whose result depends on how time is sliced."""
        self._native.tick(seconds(span))

    # Entities

    def spawn(
        self,
        template: str,
        count: int | None = None,
        attributes: Mapping[str, ArrayLike] | None = None,
    ) -> Ids:
        """One entity, or an array of `count`. An attribute may have a value for each."""
        crowd = _Crowd()
        crowd.shape = () if count is None else (count,)
        bases = crowd.named(attributes or {})
        return crowd.shaped(self._native.spawn(template, 1 if count is None else count, bases))

    def despawn(self, entities: ArrayLike) -> Outcomes:
        """Retires entities, with no gameplay action. Their IDs never name others."""
        crowd = _Crowd(entities)
        return crowd.shaped(_OUTCOMES[self._native.despawn(crowd.ids(entities))])

    def entities(self) -> Ids:
        """Every entity, alive or dead."""
        return self._native.entities()

    def set_area(self, name: str, members: ArrayLike) -> None:
        """Makes `area:NAME`, and an aura's area of that name, the living among these."""
        areas = {**self._areas, name: _ids(members).flatten()}
        self._native.set_areas(areas)
        self._areas = areas

    # Reading

    def alive(self, entities: ArrayLike) -> NDArray[numpy.bool_]:
        """Whether each exists and is not dead."""
        crowd = _Crowd(entities)
        return crowd.shaped(self._native.alive(crowd.ids(entities)))

    def attribute(self, name: str, entities: ArrayLike) -> Numbers:
        """The current values, with NaN for an entity that is gone."""
        crowd = _Crowd(entities)
        return crowd.shaped(self._native.attribute(name, crowd.ids(entities)))

    def evaluate(self, formula: str, owner: ArrayLike, target: ArrayLike | None = None) -> Numbers:
        """Any formula, such as `"stacks(owner, poison)"`. It changes nothing."""
        crowd = _Crowd(owner, target)
        return crowd.shaped(self._native.evaluate(formula, crowd.ids(owner), crowd.ids(target)))

    def tooltip(
        self, key: str, owner: ArrayLike | None = None, target: ArrayLike | None = None
    ) -> str | None:
        """The `text` of a definition such as `"abilities.whip"`, with today's numbers."""
        table, name = self._rules._find(key)
        parties = [_ids(party).reshape(()) for party in (owner, target)]
        return self._native.tooltip(table, name, numpy.array(parties))

    def table(self, entities: ArrayLike | None = None) -> Table:
        """A row for each of these entities, or for all, with its template and attributes."""
        ids = self.entities() if entities is None else _ids(entities).ravel()
        names = numpy.array([*self._rules.templates, None], dtype=object)
        own: dict[str, Column] = {
            "entity": ids,
            "template": names[self._native.templates(ids)].tolist(),
            "alive": self.alive(ids),
        }
        attributes = {
            f"attributes.{name}" if name in own else name: self.attribute(name, ids)
            for name in self._rules.attributes
        }
        return Table(own | attributes)

    # Commands

    def perform(
        self,
        action: Mapping[str, object],
        on: ArrayLike | None = None,
        by: ArrayLike | None = None,
        *,
        queued: bool = False,
    ) -> Outcomes:
        """Any action, written as in the rules: `{"dispel": "curse", "count": 2}`."""
        text = json.dumps(dict(action), default=_plain, allow_nan=False)
        return _Crowd(on, by).command(partial(self._native.perform, text, queued=queued), on, by)

    def damage(
        self,
        amount: ArrayLike,
        on: ArrayLike,
        by: ArrayLike | None = None,
        *,
        kind: str | None = None,
    ) -> Outcomes:
        """Runs the damage pipeline."""
        crowd = _Crowd(amount, on, by)
        return crowd.command(partial(self._native.damage, crowd.numbers(amount), kind), on, by)

    def heal(self, amount: ArrayLike, on: ArrayLike, by: ArrayLike | None = None) -> Outcomes:
        """Runs the heal formula, and adds to the first lethal attribute."""
        crowd = _Crowd(amount, on, by)
        return crowd.command(partial(self._native.heal, crowd.numbers(amount)), on, by)

    def set(self, attribute: str, amount: ArrayLike, on: ArrayLike) -> Outcomes:
        """Writes base values."""
        crowd = _Crowd(amount, on)
        write = partial(self._native.write, attribute, crowd.numbers(amount), False)
        return crowd.command(write, on, None)

    def add(self, attribute: str, amount: ArrayLike, on: ArrayLike) -> Outcomes:
        """Adds to base values."""
        crowd = _Crowd(amount, on)
        write = partial(self._native.write, attribute, crowd.numbers(amount), True)
        return crowd.command(write, on, None)

    def apply(
        self,
        effect: str,
        on: ArrayLike,
        by: ArrayLike | None = None,
        *,
        inputs: Mapping[str, ArrayLike] | None = None,
    ) -> Outcomes:
        """Applies one stack of an effect."""
        crowd = _Crowd(on, by, *(inputs or {}).values())
        apply = partial(self._native.apply, effect, crowd.named(inputs or {}))
        return crowd.command(apply, on, by)

    def use(
        self,
        ability: str,
        by: ArrayLike,
        on: ArrayLike | None = None,
        *,
        inputs: Mapping[str, ArrayLike] | None = None,
        queued: bool = False,
    ) -> Outcomes:
        """Has each caster use an ability, now or in the next pass."""
        crowd = _Crowd(on, by, *(inputs or {}).values())
        use = partial(self._native.use_ability, ability, crowd.named(inputs or {}), queued=queued)
        return crowd.command(use, on, by)

    # Events

    def record_events(self, kinds: Iterable[str] | str | None = None) -> None:
        """Keeps these kinds of event from now on, or by default all. At first none is kept."""
        if kinds is None:
            kinds = _native.event_kinds()
        recorded = [kinds] if isinstance(kinds, str) else list(kinds)
        self._native.record_events(recorded)
        self._recorded = recorded

    def drain_events(self) -> Table:
        """Takes the events that were kept, oldest first. Nobody is the entity 0."""
        return Table(self._native.drain_events())
