"""A game as plain data: what is pickled, sent to workers and stored in replays."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from ludolab.core.files import Text

Value = bool | int | float | str
CLIPS = "clips"  # the option by which the game of a replay of version 1 keeps the meaning that it had


@dataclass(frozen=True)
class Source:
    """Everything needed to build a game, with no further look at the disk."""

    language: Literal["vgdl", "sgdl"]
    name: str
    rules: Text
    levels: tuple[Text, ...] = ()
    settings: Mapping[str, Value] = field(default_factory=dict)  # from `--set`
    options: Mapping[str, Any] = field(default_factory=dict)  # the language's own, as JSON values

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        texts: dict[str, Any] = {
            "rules": Text(**data["rules"]),
            "levels": tuple(Text(**level) for level in data["levels"]),
        }
        return cls(**{**data, **texts})
