"""The words of a rule file that help a person to play: names for values and targets, and comments."""

import functools
import itertools
from collections.abc import Iterable, Iterator

from ludolab.sgdl import tree
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.objects import Attributes
from ludolab.sgdl.semantics.program import Verb
from ludolab.sgdl.semantics.terms import Attribute
from ludolab.sgdl.traversal import walk
from ludolab.sgdl.tree import Number

NumberWords = dict[int, str]


class Wording:
    def __init__(self, game: SgdlGame) -> None:
        self._rules, self._words = game.analysis.rules, game.analysis.ontology.words
        self._program = game.program
        self._lines = game.source.rules.content.split("\n")
        self._nodes = list(walk(self._rules))
        self._actions = {node.span.line: node for node in self._nodes if isinstance(node, tree.Action)}
        self._declared = {node.name for node in self._nodes if isinstance(node, tree.Attribute)}
        self._value_words = self._named_values()

    def visible(self, holder: str) -> list[Attribute]:
        """The attributes of pieces, cells, players or the game."""
        return [one for one in self._program.attributes if one.holder == holder]

    def is_built_in(self, attribute: Attribute) -> bool:
        """Whether it is the flag by which each piece acts once a turn."""
        return attribute.name == "ready" and attribute.name not in self._declared

    def changing(self, holder: str) -> list[Attribute]:
        changing = {*self._program.stored, *self._program.modified}
        return [one for one in self.visible(holder) if one in changing]

    def value(self, attribute: Attribute, value: Number | str | None) -> str:
        if value is None:
            return "?" if attribute.is_secret else "none"
        if isinstance(value, str):
            return value
        if attribute.sort == "player":
            return f"player {value + 1}"
        if words := self._value_words.get(attribute.name):
            return words.get(int(value), str(value) if value else "none")
        return str(round(value, 3))

    def details(
        self, values: Attributes, shown: Iterable[Attribute], *, zeros: bool = True
    ) -> list[tuple[str, str]]:
        """Names and values. A flag that is set has no value, and a hidden value is a question mark."""
        found = []
        for attribute in (one for one in shown if one.name in values):
            name, value = attribute.name.replace("_", " "), values[attribute.name]
            if isinstance(value, bool):
                found += [(name, "")] * value
            elif value is None:
                found += [(name, "?")] * attribute.is_secret
            # One value for each player would be mostly zeros.
            elif value or attribute.sort == "player" or (zeros and "[" not in name):
                found.append((name, self.value(attribute, value)))
        return found

    def facts(self, values: Attributes, shown: Iterable[Attribute], *, zeros: bool = True) -> list[str]:
        return [" ".join(pair).strip() for pair in self.details(values, shown, zeros=zeros)]

    def target_names(self, verb: Verb) -> list[str]:
        """What the rules call each target, or an empty string."""
        action = None if verb.task else self._actions.get(verb.line)
        names = [(one.name or "").replace("_", " ") for one in action.targets] if action else []
        return names if len(names) == len(verb.targets) else [""] * len(verb.targets)

    def about(self) -> str:
        """The comment that opens the file."""
        opening = itertools.takewhile(lambda line: line.startswith("#"), self._lines)
        return " ".join(line.lstrip("# ") for line in opening)

    def endings(self) -> list[str]:
        """The lines that say when the game ends, and what counts."""
        sorts = tree.Ending, tree.Limit, tree.Score
        return [self._code(node.span.line) for node in self._rules.declarations if isinstance(node, sorts)]

    def explanations(self) -> dict[str, str]:
        """By attribute, the comment at the end of its line."""
        attributes = (node for node in self._nodes if isinstance(node, tree.Attribute))
        comments = {node.name.replace("_", " "): self._comment(node.span.line) for node in attributes}
        return {name: comment for name, comment in comments.items() if comment}

    def card_texts(self) -> dict[str, str]:
        """By class, the comment at the end of its line, or else the events and lasting changes of its own."""
        texts = {}
        for kind in self._rules.all(tree.ClassDefinition):
            rules = (one for one in kind.body if isinstance(one, tree.Handler | tree.Always | tree.Trigger))
            texts[kind.name] = self._comment(kind.span.line) or " ".join(map(self._rule_text, rules))
        return {name: text for name, text in texts.items() if text}

    def _rule_text(self, rule: tree.Node) -> str:
        first, *rest = map(self._code, sorted({node.span.line for node in walk(rule)} - {0}))
        return f"{first.capitalize()}: {'; '.join(rest)}."

    def _code(self, line: int) -> str:
        return self._split(line)[0]

    def _comment(self, line: int) -> str:
        return self._split(line)[1]

    def _split(self, line: int) -> tuple[str, str]:
        code, _, comment = self._lines[line - 1].partition("#")
        return code.strip(), comment.strip()

    def _named_values(self) -> dict[str, NumberWords]:
        """By name, the words of an `each of` list. A name that is only given such values has them too."""
        known = {
            node.name: {number: word for word, number in values}
            for node, values in self._words.lists.items()
            if any(isinstance(value, tree.ClassName) for value in node.values)
        }
        sources: dict[str, list[tree.Expression | None]] = {}
        for name, source in self._assignments():
            sources.setdefault(name, []).append(source)

        def words_of(source: tree.Expression | None) -> NumberWords | None:
            if isinstance(source, tree.Name | tree.Member):
                return known.get(source.name)
            return dict(self._words.alike(source)) if source else None

        for _ in sources:  # enough rounds for any chain of names
            found = {name: list(map(words_of, given)) for name, given in sources.items() if name not in known}
            if not (fresh := {name: lists[0] for name, lists in found.items() if all(lists) and lists[0]}):
                break
            known |= fresh
        return known

    def _assignments(self) -> Iterator[tuple[str, tree.Expression | None]]:
        """Each name with a value that it is given, which is None for arithmetic. Setting 0 does not count."""
        for node in self._nodes:
            match node:
                case tree.Assign(tree.Name(name) | tree.Member(_, name), operator, value):
                    if value != tree.Literal(0):
                        yield name, None if operator.strip("=") else value
                case tree.Let(name, value) | tree.Selection(str(name), _, _, value, tree.Expression()):
                    yield name, value


@functools.lru_cache(maxsize=4)
def wording_of(game: SgdlGame) -> Wording:
    return Wording(game)
