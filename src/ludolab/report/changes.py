"""What differs between two views of a strategy game, in words. It can tell no more than the views do."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ludolab.core.game import Result
from ludolab.sgdl.objects import Attributes, Cell, Piece, Zone
from ludolab.sgdl.onlooker import Seen, full_name
from ludolab.sgdl.semantics.terms import Attribute, Part
from ludolab.sgdl.wording import wording_of

_FACE_DOWN = ""
_MOST_CARDS_NAMED = 6
_RESULTS = {Result.WIN: "wins", Result.LOSS: "loses", Result.DRAW: "draws"}


class Change(NamedTuple):
    subject: str
    text: str
    about: Part | Attribute  # what a rule must write to bring it about
    cell: Cell | None = None  # where it happened
    origin: Cell | None = None  # of a piece that moved
    piece: int = 0  # its record
    seat: int | None = None  # of a player whose attribute it is
    loss: float = 0  # by how much a number fell, or how many pieces went


def changes(before: Seen, after: Seen) -> list[Change]:
    found = [*_pieces(before, after), *_cells(before, after)]
    for seat, (old, new) in enumerate(zip(before.view.players, after.view.players, strict=True)):
        found += (one._replace(seat=seat) for one in _values(after, "player", f"player {seat + 1}", old, new))
    found += _values(after, "game", "", before.view.attributes, after.view.attributes)
    found += sorted(_zones(before, after), key=lambda one: not one.loss)
    for seat, (earlier, result) in enumerate(zip(before.results, after.results, strict=True)):
        if result != earlier:
            found.append(Change(f"player {seat + 1}", _RESULTS[result], Part.RESULTS))
    return found


def sentences(found: Iterable[Change]) -> list[str]:
    """One for each subject."""
    by_subject: dict[str, list[str]] = {}
    for change in found:
        by_subject.setdefault(change.subject, []).append(change.text)
    lines = (f"{subject} {', '.join(texts)}".strip() for subject, texts in by_subject.items())
    return [line[0].upper() + line[1:] for line in lines]


def _values(seen: Seen, holder: str, subject: str, old: Attributes, new: Attributes) -> Iterator[Change]:
    if old == new:
        return
    wording = wording_of(seen.game)
    for attribute in wording.visible(holder):
        was, now = old.get(attribute.name), new.get(attribute.name)
        if was == now or attribute.name not in old.keys() & new.keys():
            continue
        if (now is None and attribute.is_secret) or wording.is_built_in(attribute):
            continue
        name, loss = attribute.name.replace("_", " "), 0.0
        if isinstance(now, bool):
            text = f"{'is ' * bool(subject)}{'now' if now else 'no longer'} {name}"
        elif was is None:
            text = f"{name} is {wording.value(attribute, now)}"
        else:
            text = f"{name} {wording.value(attribute, was)} → {wording.value(attribute, now)}"
            if attribute.sort in ("number", "fraction") and now is not None:
                loss = max(float(was) - float(now), 0)
        is_revealed = was is None and attribute.is_secret
        yield Change(subject, text, Part.KNOWLEDGE if is_revealed else attribute, loss=loss)


def _pieces(before: Seen, after: Seen) -> Iterator[Change]:
    for record, old in before.pieces.items():
        name, new = full_name(old), after.pieces.get(record)
        if new is None and record in after.in_play:
            yield Change(name, "goes out of sight", Part.KNOWLEDGE, piece=record)
        elif new is None:
            yield Change(name, "is removed", Part.PIECES, old.cell, piece=record, loss=1)
        elif new != old:
            if old.cell and new.cell and old.cell.name != new.cell.name:
                yield Change(name, f"moves to {new.cell.name}", Part.PLACES, new.cell, old.cell, record)
            if (old.kind, old.owner) != (new.kind, new.owner):
                yield Change(
                    name, f"becomes {_owned(new.kind, new.owner)}", Part.PIECES, new.cell, piece=record
                )
            for change in _values(after, "piece", name, old.attributes, new.attributes):
                yield change._replace(cell=new.cell, piece=record)
    for record, new in after.pieces.items():
        if record not in before.in_play:
            yield Change(full_name(new), "enters play", Part.PIECES, new.cell, piece=record)
        elif record not in before.pieces:
            yield Change(full_name(new), "comes into sight", Part.KNOWLEDGE, new.cell, piece=record)


def _cells(before: Seen, after: Seen) -> Iterator[Change]:
    for old, new in zip(before.view.cells, after.view.cells, strict=True):
        if old != new:
            name = f"{old.kind} {old.name}"
            if (old.kind, old.owner) != (new.kind, new.owner):
                yield Change(name, f"becomes {_owned(new.kind, new.owner)}", Part.TERRAIN, new)
            values = _values(after, "cell", name, old.attributes, new.attributes)
            yield from (change._replace(cell=new) for change in values)


def _owned(kind: str | None, owner: int | None) -> str:
    return f"{kind}" if owner is None else f"player {owner + 1}'s {kind}"


def _zones(before: Seen, after: Seen) -> Iterator[Change]:
    """Cards are counted, and not followed: after a shuffle, which card went where is a secret."""
    for old, new in zip(before.view.zones, after.view.zones, strict=True):
        if old == new:
            continue
        title, gone, come = old.title.replace("_", " "), _faces(old) - _faces(new), _faces(new) - _faces(old)
        if 0 < come.total() <= gone[_FACE_DOWN]:  # they may have been turned up where they lie
            gone -= Counter({_FACE_DOWN: come.total()})
            yield Change(title, f"now shows {_listed(come)}", Part.KNOWLEDGE, old.cell)
            come.clear()
        elif come.keys() == {_FACE_DOWN} and gone.total() == come.total():  # or turned down
            continue
        if gone:
            yield Change(title, f"loses {_listed(gone)}", Part.ZONES, old.cell, loss=gone.total())
        if come:
            yield Change(title, f"gains {_listed(come)}", Part.ZONES, old.cell)


def _faces(zone: Zone) -> Counter[str]:
    """On the board, whose pieces they are matters too."""
    return Counter(
        _owned(card.kind, card.owner if zone.cell else None) if isinstance(card, Piece) else _FACE_DOWN
        for card in zone.cards
    )


def _listed(cards: Counter[str]) -> str:
    if len(cards) > _MOST_CARDS_NAMED:
        return f"{cards.total()} cards"
    names = [
        f"{count} × " * (count > 1) + name if name else "a card" if count == 1 else f"{count} cards"
        for name, count in sorted(cards.items())
    ]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
