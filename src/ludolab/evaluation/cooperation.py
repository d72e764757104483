"""Recognises a co-operative game that does not say that it is one."""

from dataclasses import replace

from ludolab.core.game import Game
from ludolab.measures.outcomes import has_rivals


def as_judged(game: Game) -> Game:
    """If every end rule holds for all players or for none, the same game with its players `together`.

    As written, such a game is always drawn, and an expert would have nothing to learn from.
    """
    if game.type.is_real_time or not has_rivals(game):
        return game
    from ludolab.sgdl import tree
    from ludolab.sgdl.game import SgdlGame
    from ludolab.sgdl.semantics import operations as op
    from ludolab.sgdl.semantics.terms import find

    assert isinstance(game, SgdlGame)
    program = game.program
    results = [one.result for one in find(op.Declare, program.everything)]
    conditions = [rule.condition for rule in find(op.If, program.endings)]
    mentions = sum(one == op.ME for one in find(op.Variable, *conditions))
    harmless = sum(one.me == op.ME and one.side is None for one in find(op.Pieces, *conditions))
    harmless += sum(one.me == op.ME for one in find(op.Players, *conditions))
    is_shared = "win" in results and len(results) == len(conditions) and mentions == harmless
    if not is_shared or "end" in results or program.limit_by_score or program.team or program.payoff:
        return game
    lines = game.source.rules.content.split("\n")
    if declared := game.analysis.rules.all(tree.Players):
        words, mark, comment = lines[declared[0].span.line - 1].partition("#")
        lines[declared[0].span.line - 1] = f"{words.rstrip()}, together  {mark}{comment}".rstrip()
    else:
        lines.append(f"players {game.players}, together\n")
    return type(game)(replace(game.source, rules=replace(game.source.rules, content="\n".join(lines))))
