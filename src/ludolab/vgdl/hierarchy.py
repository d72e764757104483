"""The hierarchy of sprite types: what each inherits, which types a name matches, and the drawing order."""

from dataclasses import dataclass, field

from ludolab.vgdl.description import Setting, Settings, Sprite, span_of
from ludolab.vgdl.dialects import Dialect, entry_for
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.ruleset import AVATAR, WALL
from ludolab.vgdl.suggestions import class_hint
from ludolab.vgdl.vocabulary import AVATARS, CLASSES

IMPLICIT = (  # every game has these, unless it declares its own
    Sprite("wall", "Immovable", (Setting("color", "DARKGRAY"), Setting("solid", "True"))),
    Sprite("avatar", "MovingAvatar"),
)


@dataclass(slots=True)
class Definition:
    """A sprite line with what it inherits."""

    line: Sprite
    cls: str | None
    settings: Settings  # its ancestors', then its own
    ancestors: tuple[int, ...]
    family: list[int]
    below: list["Definition"] = field(default_factory=list)


class Hierarchy:
    def __init__(self, sprites: tuple[Sprite, ...], dialect: Dialect, reporter: WordReporter) -> None:
        self._dialect, self._findings = dialect, reporter
        self.ids = {sprite.name: n for n, sprite in enumerate(IMPLICIT)}
        # By id. A name that is defined twice has its later definition.
        self.definitions = [
            Definition(sprite, sprite.cls, sprite.settings, (), [n]) for n, sprite in enumerate(IMPLICIT)
        ]
        self.lines: list[Definition] = []  # in file order
        self._drawn = {WALL: None}
        for sprite in sprites:
            self._define(sprite, None, (), ())
        self._drawn.pop(AVATAR, None)
        self.z_order = (*self._drawn, AVATAR)

    def keyboard_seat(self) -> int | None:
        """The Python engines have no `no_players`: a second avatar is a player if one has `alternate_keys`.

        That one's seat, from whose side the terminations are written; None for a game of one player.
        """
        lines = [self.definitions[n] for n in self.z_order]
        avatars = [line for line in lines if entry_for(line.cls or "", AVATARS) and line.line not in IMPLICIT]
        keyed = [Setting("alternate_keys", "True") in line.settings for line in avatars]
        return keyed.index(True) if self._dialect.python and sorted(keyed) == [False, True] else None

    def _define(
        self, sprite: Sprite, handed_down: str | None, inherited: Settings, ancestors: tuple[int, ...]
    ) -> Definition:
        type_id = self.ids.setdefault(sprite.name, len(self.ids))
        ancestors = tuple(ancestor for ancestor in ancestors if ancestor != type_id)
        cls = self._class_of(sprite, handed_down)
        definition = Definition(sprite, cls, inherited + sprite.settings, ancestors, [*ancestors, type_id])
        self.lines.append(definition)
        if type_id == len(self.definitions):
            self.definitions.append(definition)
        elif self._dialect.python and sprite.children:  # a second group of the same name adds to the first
            definition.family += self.definitions[type_id].family
            self.definitions[type_id] = definition
        else:
            if line := span_of(self.definitions[type_id].line.name).line:
                message = (
                    f"'{sprite.name}' is already declared on line {line}, and this line replaces that one"
                )
                self._findings.warn(sprite.name, message, "Rename or remove one of them.")
            self.definitions[type_id] = definition
        if not sprite.children:
            self._drawn.pop(type_id, None)
            self._drawn[type_id] = None
        family = dict.fromkeys(definition.family)
        for child in sprite.children:
            below = self._define(child, sprite.cls or handed_down, definition.settings, (*ancestors, type_id))
            definition.below += [below, *below.below]
            family.update(dict.fromkeys(below.family))
        definition.family = list(family)
        return definition

    def _class_of(self, sprite: Sprite, handed_down: str | None) -> str | None:
        own = sprite.cls
        if own is not None and entry_for(own, CLASSES) is None:
            self._findings.mistake(own, f"there is no sprite class '{own}'", class_hint(own))
        elif own and handed_down and own != handed_down and not self._dialect.python:
            self._findings.warn(
                own,
                f"the class {own} is ignored: as in GVGAI, '{sprite.name}' has its ancestor's, {handed_down}",
                f"Take '{handed_down}' off the parent's line, and give each child its class.",
            )
        return own or handed_down if self._dialect.python else handed_down or own
