"""Effects that wait: for a player's choice, or for their turn after an event.

A state holds no call stack, so whatever follows a `choose` is cut out as a *task*. The agenda is a stack of
tasks, each with the values that it needs. The rest of an effect goes on top, and an event at the bottom.
"""

from dataclasses import replace

from ludolab.core.diagnostics import Reporter, Span
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.program import Task, Verb
from ludolab.sgdl.semantics.terms import Part, Term, contains, find


class Agenda:
    def __init__(self, reporter: Reporter) -> None:
        self.reporter = reporter
        self.tasks = [Task(op.Block(), (), 0)]  # the first stands for none
        self.choices: list[Verb] = []
        self.unseen: dict[int, str] = {}  # the variables that hold a secret during some choice, and which

    def add(self, task: Task | None = None) -> int:
        """A task's number. With no task, it is to be put in `tasks` later."""
        self.tasks.append(task or self.tasks[0])
        return len(self.tasks) - 1

    def resumable(self, term: Term) -> Term:
        """A statement that does the same, but schedules all from its first choice on as tasks."""
        if Part.CHOICE not in term.writes:
            return term
        match term:
            case op.If(condition, then, otherwise):
                return op.If(condition, self.resumable(then), self.resumable(otherwise))
            case op.ForEach(selection, body):
                if selection.sort == "piece":
                    body = op.If(op.Exists(op.Variable("piece", selection.variable)), body)
                return op.InOrder(op.ForEach(selection, self._later(body, selection.line)))
        assert isinstance(term, op.Block)
        at = next(index for index, one in enumerate(term.statements) if Part.CHOICE in one.writes)
        before, waiting, rest = term.statements[:at], term.statements[at], op.Block(term.statements[at + 1 :])
        if isinstance(waiting, op.Ask):
            return op.Block((*before, self._asking(waiting, rest)))
        line = next(find(op.Ask, waiting)).selection.line
        afterwards = [self._later(rest, line)] if rest.statements else []
        return op.Block((*before, *afterwards, self.resumable(waiting)))

    def _later(self, body: Term, line: int) -> Term:
        kept = self._kept(body, line)
        return op.Schedule(
            op.literal(self.add(Task(self.resumable(body), kept, line))), op.ME, kept, False, line
        )

    def _asking(self, ask: op.Ask, rest: Term) -> Term:
        """The task's first value is the answer, which is `none` until the player gives one."""
        target, line = ask.selection, ask.selection.line
        kept, answer = self._kept(op.Block((ask, rest)), line), op.Variable(target.sort, target.variable)
        task = Task(self.resumable(rest), (answer, *kept), line, True, True, ask.optional, ask.is_private)
        number = self.add(task)
        verb = Verb(f"choose {ask.name}", "player", frozenset(), (target,), (), (), op.Block(), (-1,), line)
        self.choices.append(replace(verb, task=number))
        return op.Schedule(op.literal(number), ask.chooser, (op.Missing(target.sort), *kept), False, line)

    def _kept(self, body: Term, line: int) -> tuple[op.Variable, ...]:
        if contains(op.Require, body):
            self.reporter.error(Span(line), "'require' cannot follow a choice", "Move it before 'choose'.")
        kept = free_variables(body)
        for secret in (self.unseen[one.number] for one in kept if one.number in self.unseen):
            hint = "All players see such a value. Reveal its source first, or work it out after the choice."
            self.reporter.error(Span(line), f"a value that tells {secret} is kept during this choice", hint)
        return kept


def free_variables(term: Term) -> tuple[op.Variable, ...]:
    """Those that a term reads and does not set itself."""
    used = {variable.number: variable for variable in find(op.Variable, term)}
    return tuple(used[number] for number in sorted(used.keys() - bound_variables(term)))


def bound_variables(*terms: Term) -> set[int]:
    parts = list(find(Term, *terms))
    bound = {part.variable for part in parts if isinstance(part, op.Let | op.Select)}
    bound |= {part.entered for part in parts if isinstance(part, op.Reach | op.Ray | op.Group)}
    return bound | {part.kind for part in parts if isinstance(part, op.Tell)}
