"""Findings from the performance profile, including a game's flaws."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePath

import numpy as np

from ludolab.arena.episodes import CUT_SHORT
from ludolab.arena.tracing import Trace
from ludolab.core.game import Game, Result
from ludolab.evaluation.skill import Profile, can_idle
from ludolab.measures.findings import Finding, Tone, listed
from ludolab.measures.outcomes import teams
from ludolab.measures.profile import BASELINES

CLEAR_SKILL = 0.25
_RUNAWAY = 200  # growth is runaway only if it adds this many sprites or pieces to the level's own


def level_name(game: Game, index: int) -> str:
    """The level's file name, if that is unique. Its index among those played may differ from its number."""
    files = [PurePath(text.file).name for text in game.source.levels]
    return files[index] if files and files.count(files[index]) == 1 else f"level {index}"


def skill_finding(profile: Profile) -> Finding:
    """Its headline completes a sentence that begins with the game's name."""
    skill, best, agents = profile.skill, profile.best_searcher, (profile.retest or profile).agents
    if profile.is_forced:
        return Finding("note", "offers no choices", "Every move is forced, so skill plays no part.")
    if skill is None or best is None:
        return Finding(
            "note", "was not judged for skill", "That needs do-nothing or random, and one other agent."
        )
    base = max(
        (name for name in BASELINES if name in agents),
        key=lambda name: (agents[name].win_rate.value, agents[name].mean_score.value),
    )
    detail = f"Skill differentiation is {skill}: " + ", and ".join(
        f"{name} wins {agents[name].win_rate.value:.0%} and scores {agents[name].mean_score.value:z.1f}"
        for name in (best, base)
    )
    if skill.low <= 0:
        tone: Tone = "bad" if skill.value < CLEAR_SKILL / 2 else "warning"
        return Finding(tone, "was not shown to reward skill", f"{detail}.")
    if skill.value < CLEAR_SKILL:
        return Finding("warning", "rewards skill a little", f"{detail}.")
    return Finding("good", "rewards skill", f"{detail}.")


def profile_findings(
    profile: Profile, other_traces: Iterable[Trace] = (), offered: Collection[str] = ()
) -> Iterator[Finding]:
    """Findings with the tone "bad" are the game's flaws. Causes come before their effects.

    `offered` names the actions and classes whose worth is known, so that their use need not be reported.
    """
    yield from _how_episodes_end(profile)
    yield from _idling(profile)
    yield from _levels(profile)
    yield from _against_random(profile)
    yield from _unfired_rules(profile.game, [*profile.traces, *other_traces], offered)


def _has_searcher(profile: Profile) -> bool:
    return any(name not in BASELINES for name in profile.agents)


def _idling(profile: Profile) -> Iterator[Finding]:
    idle, players = profile.agents.get("do-nothing"), len(teams(profile.game))
    # With several players, any agent wins some games, so only more than an even share counts.
    wins = idle and (idle.win_rate.value > 0 if players == 1 else idle.win_rate.low > 1 / players)
    if idle and wins and can_idle(profile.game):
        often = idle.win_rate.value >= 0.5
        headline = "Idling wins." if often else "Idling sometimes wins."
        yield Finding(
            "bad" if often else "warning", headline, f"do-nothing won {idle.win_rate:.0%} of its episodes."
        )
    elif profile.idling:
        detail = f"wins {profile.idling:.0%} against random"
        beaten = any(one.win_rate.value > one.loss_rate.value for one in profile.agents.values())
        if can_idle(profile.game) and _has_searcher(profile) and not beaten:
            yield Finding(
                "bad", "Idling wins.", f"do-nothing {detail}, and no agent beats it more often than it loses."
            )
        else:
            yield Finding("note", "Skill is measured against do-nothing,", f"since it {detail}.")


def _against_random(profile: Profile) -> Iterator[Finding]:
    agents, trials = (profile.retest or profile).agents, profile.trials
    if (
        (random := agents.get("random"))
        and profile.best_searcher
        and profile.is_ever_won
        and not profile.is_forced
    ):
        best = agents[profile.best_searcher]
        if (best.win_rate - random.win_rate).low <= 0 and (best.mean_score - random.mean_score).low <= 0:
            detail = (
                f"The difference is within noise. It wins {random.win_rate:.0%} and scores "
                f"{random.mean_score:.1f}, against {best.win_rate:.0%} and {best.mean_score:.1f} "
                f"for {profile.best_searcher}."
            )
            if profile.skill and profile.skill.value >= CLEAR_SKILL:
                yield Finding(
                    "note", "Too few episodes to tell search from random play.", "Raise --episodes."
                )
            else:
                yield Finding("warning", "Random play does as well as search.", detail)
    if trials["score"].n_unique() == 1:
        yield Finding("note", "The score never differs.", f"Every episode ended on {trials['score'][0]:g}.")


def _levels(profile: Profile) -> Iterator[Finding]:
    game, trials = profile.game, profile.trials
    levels = trials["level"].to_numpy()
    played = np.unique(levels)
    unwon = np.setdiff1d(played, levels[(trials["result"] == Result.WIN.value).to_numpy()]).tolist()
    if not (profile.is_ever_won or _has_searcher(profile)):
        yield Finding("note", "The baseline agents never win.", "Add planner to see if the game can be won.")
    elif not (profile.is_ever_won or profile.idling):
        detail = f"None of {len(trials)} episodes was won: it is too hard for these agents, or cannot be won."
        yield Finding("bad", "Nobody ever wins.", detail)
    elif unwon and profile.is_ever_won:
        yield Finding("note", "Nobody won these levels:", f"{listed(level_name(game, n) for n in unwon)}.")
    if len(played) < len(game.levels):
        headline = f"Only {len(played)} of {len(game.levels)} levels were played."
        yield Finding("note", headline, "Episodes take the levels in turn: raise --episodes.")


def _how_episodes_end(profile: Profile) -> Iterator[Finding]:
    trials = profile.trials
    cut, ticks = (trials["ending"] == CUT_SHORT).to_numpy(), trials["ticks"].to_numpy()
    arcade = profile.game.type.is_real_time
    instant = np.sum(ticks[~cut] <= int(arcade))
    if 2 * instant >= len(trials):
        when = "in their first tick" if arcade else "before anyone moved"
        yield Finding("bad", "It ends at once.", f"{instant} of {len(trials)} episodes were over {when}.")
    growing = sum(
        start + _RUNAWAY < half and 1.5 * (half - start) < end - start and end > 3 * start
        for start, half, end in (traced.things for traced in profile.traces)
    )
    things = "Sprites" if arcade else "Objects"
    if growing:
        most = max(traced.things[-1] for traced in profile.traces)
        detail = (
            f"Their number was still rising when {growing} episode(s) ended, with up to {most:,} in play."
        )
        yield Finding("warning", f"{things} multiply without bound.", detail)
    if cut.any():
        headline = f"{cut.sum()} of {len(trials)} episodes were cut short at tick {ticks[cut][0]}."
        yield Finding(
            "note", headline, "They count as neither wins nor losses; --max-ticks lets them run on."
        )


def _unfired_rules(game: Game, traces: list[Trace], offered: Collection[str]) -> Iterator[Finding]:
    fired = np.sum([traced.fired.sum(axis=1) for traced in traces], axis=0)
    unfired = [rule for rule, count in zip(game.rules, fired, strict=True) if not count]
    if rules := [f"line {rule.line}, {rule.text}" for rule in unfired if rule.sort == "rule"]:
        yield Finding("note", "These rules never fired:", f"{listed(rules)}.")
    # An action that some classes use may be closed to the others by design.
    in_use = {rule.line for rule in game.rules if rule.sort == "action" and rule not in unfired}
    actions = [rule for rule in unfired if rule.sort == "action" and rule.line not in in_use]
    unused = [rule.text for rule in actions if rule.text.rpartition(".")[2] not in offered]
    unused += [rule.text for rule in unfired if rule.sort == "creation" and rule.kind not in offered]
    if unused:
        detail = f"{listed(unused)}. The cause may be the agents, and not the game."
        yield Finding("warning", "No agent ever used these:", detail)
