"""Suggests what an unknown name may have meant, by synonyms as well as by spelling."""

import difflib
import re
from collections.abc import Collection, Mapping

from ludolab.core.diagnostics import suggest
from ludolab.vgdl.vocabulary import CLASSES, EFFECTS, TERMINATIONS

_MISSPELT = 0.8  # the likeness from which a name is taken for a typo

_CLASS_SYNONYMS = {
    "player|hero|avatar": "A player is a 'MovingAvatar', or a 'ShootAvatar' with stype=.",
    "enemy|monster|npc|patrol": "An enemy is a 'RandomNPC', or a 'Chaser' with stype=.",
    "collect|item|pickup|coin|power": "Did you mean 'Resource'?",
    "projectile|bullet": "Did you mean 'Missile'?",
    "spawn|generator": "Did you mean 'SpawnPoint'?",
    "push|box|crate|^movable": "Did you mean 'Passive'?",
    "wall|static|solid|block|obstacle|floor|goal|exit|trap|hazard": "Did you mean 'Immovable'?",
}
_EFFECT_SYNONYMS = {
    "^(remove|destroy|delete|die|kill$)": "Did you mean 'killSprite'?",
    "^(block|stop)": "Did you mean 'stepBack'?",
    "^push": "Did you mean 'bounceForward'?",
    "score|points": "Any effect can score, as in: killSprite scoreChange=1",
    "damage|hurt": "Did you mean 'subtractHealthPoints'?",
    "^(win|lose|end|gameover)": "Only a termination ends a game: kill a sprite here, and count it there.",
}
_TERMINATION_SYNONYMS = {
    "time|survive": "Did you mean 'Timeout'?",
    "score|points": "No score ends a game: count the sprites that give it, with 'SpriteCounter'.",
    "dead|death|die|lose": "Write it as: SpriteCounter stype=avatar limit=0 win=False",
    "goal|reach|collect|win": "Kill the goal in a rule, then: SpriteCounter stype=goal limit=0 win=True",
}
_KEY_SYNONYMS = {
    "target|chase|follow|projectile|bullet|sprite|^type": "stype",
    "lives|health|^hp": "healthPoints",
    "score|points|reward": "scoreChange",
    "chance|probability|rate": "prob",
    "lifetime|duration|^ttl": "timeToLive",
    "count|time|max": "limit",
    "amount|damage": "value",
}


def class_hint(name: str) -> str:
    if name in EFFECTS:
        return "That is an effect: rules go under 'InteractionSet'."
    return _hint(name, CLASSES, _CLASS_SYNONYMS)


def effect_hint(name: str) -> str:
    return _hint(name, EFFECTS, _EFFECT_SYNONYMS)


def termination_hint(name: str) -> str:
    return _hint(name, TERMINATIONS, _TERMINATION_SYNONYMS)


def key_hint(key: str, known: Collection[str]) -> str:
    hints = {pattern: f"Did you mean '{ours}'?" for pattern, ours in _KEY_SYNONYMS.items() if ours in known}
    return _hint(key, known, hints)


def sprite_hint(name: str, declared: Collection[str]) -> str:
    return f"{suggest(name, declared)} Or declare it in the SpriteSet."


def where_levels_go(game: str) -> str:
    return f"A level goes beside the game as {game}_lvl0.txt or, in Markdown, in a fenced block of its own."


def _hint(name: str, known: Collection[str], synonyms: Mapping[str, str]) -> str:
    if not difflib.get_close_matches(name.lower(), [one.lower() for one in known], 1, _MISSPELT):
        for pattern, hint in synonyms.items():
            if re.search(pattern, name, re.IGNORECASE):
                return hint
    return suggest(name, known)
