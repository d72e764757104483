"""Walking and rewriting rule trees. A transformation need not know the nodes that it leaves alone."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ludolab.sgdl.tree import N, Node


def children(parent: Node) -> Iterator[Node]:
    waiting = list(reversed(vars(parent).values()))
    while waiting:
        value = waiting.pop()
        if isinstance(value, Node):
            yield value
        elif isinstance(value, tuple):
            waiting.extend(reversed(value))


def walk(root: Node) -> Iterator[Node]:
    """A node and all below it, in reading order."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting.extend(reversed(list(children(node))))


def rewrite(root: N, change: Callable[[Node], Node]) -> N:
    """A tree in which `change` has seen the nodes, parents first. What it replaces is not entered."""

    def visit(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(visit, value))
        if not isinstance(value, Node):
            return value
        if (changed := change(value)) is not value:
            return changed
        return replace(value, **{name: visit(part) for name, part in vars(value).items() if name != "span"})

    rewritten: N = visit(root)
    return rewritten
