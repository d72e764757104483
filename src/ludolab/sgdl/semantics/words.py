"""The words that `each of` gives to numbers, such as the names of suits."""

from dataclasses import replace

from ludolab.core.diagnostics import Reporter, suggest
from ludolab.sgdl import tree
from ludolab.sgdl.traversal import rewrite, walk

LONGEST_LIST = 2000


class Words:
    def __init__(self, rules: tree.Rules, reporter: Reporter) -> None:
        self.reporter = reporter
        self.numbers: dict[str, int] = {}
        self.lists = {node: self._values(node) for node in walk(rules) if isinstance(node, tree.Variants)}

    def _values(self, node: tree.Variants) -> list[tuple[str, int]]:
        """Each with its name. A word stands for the number after the one before it."""
        values: list[tuple[str, int]] = []
        for value in node.values:
            if isinstance(value, tree.ClassName):
                values.append((value.name, values[-1][1] + 1 if values else 1))
                if self.numbers.setdefault(*values[-1]) != values[-1][1]:
                    self.reporter.error(value.span, f"{value.name} is {self.numbers[value.name]} elsewhere")
                continue
            low, high = (
                (value.low.value, value.high.value) if isinstance(value, tree.Range) else [value.value] * 2
            )
            if type(low) is not int or type(high) is not int or not 0 <= high - low < LONGEST_LIST:
                self.reporter.error(
                    node.span, "'each of' takes words, whole numbers, and ranges such as 2..10"
                )
            else:
                values += [(str(number), number) for number in range(low, high + 1)]
        return values

    def alike(self, node: tree.Expression) -> tuple[tuple[int, str], ...]:
        """If this is one of the words, all the values of its list, each with its name."""
        lists = (
            one for one in self.lists.values() if isinstance(node, tree.ClassName) and node.name in dict(one)
        )
        return tuple((number, word) for word, number in next(lists, ()))

    def filled_in(self, rules: tree.Rules, lost_words: frozenset[str]) -> tree.Rules:
        """The rules, in which each word that is an attribute's value has its number."""

        def fill(node: tree.Node) -> tree.Node:
            if not isinstance(node, tree.Literal) or not node.word:
                return node
            if node.word not in self.numbers and node.word not in lost_words:
                hint = "An attribute starts as a number, true, false, or a word that 'each of' lists."
                hint += f" {suggest(node.word, self.numbers)}"
                self.reporter.error(node.span, f"there is no value called {node.word}", hint.strip())
            return replace(node, value=self.numbers.get(node.word, 0))

        has_words = any(isinstance(node, tree.Literal) and node.word for node in walk(rules))
        return rewrite(rules, fill) if has_words else rules
