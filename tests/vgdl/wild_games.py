"""Random games over the whole vocabulary, made to reach odd corners and not to be fun."""

import random

from ludolab.vgdl.vocabulary import (
    AVATARS,
    EFFECT_FIELDS,
    EFFECTS,
    SPRITE_FIELDS,
    SPRITES,
    TERMINATIONS,
    Trait,
    Type,
)

REALS = (0, 0.1, 0.25, 0.3, 0.5, 0.5, 1, 1, 1.5, 2)
EXTREMES = (-10_000, -1, 0, 0.001, 100, 10_000, 10**9)
COMMON = ("speed", "cooldown", "orientation")
RARE = (
    *("singleton", "is_oriented", "is_static", "only_active", "stationary", "rotateInPlace", "solid"),
    *("wMult", "hMult", "healthPoints", "limitHealthPoints", "timeToLive"),
)
PHYSICS = ("gravity", "friction", "mass", "max_speed", "jump_strength")
FREQUENT_EFFECTS = ("stepBack", "stepBack", "killSprite", "transformTo", "bounceForward", "undoAll")


class Writer:
    """With `extreme`, it also uses what GVGAI lacks or crashes on, and the most extreme numbers."""

    def __init__(self, seed, extreme):
        self.random, self.extreme = random.Random(seed), extreme
        self.players = self.random.choice((1, 1, 2))
        self.things = [f"s{number}" for number in range(self.random.randint(3, 8))]
        self.heroes = ["hero", "other"]
        self.placed = [*self.things, "gold", "wood", "wall"]
        self.names = [*self.placed, *self.heroes, "avatar", "group"]

    def entry(self, table, without=()):
        usable = [e for e in table.values() if self.extreme or not (e.extension or e.name in without)]
        return self.random.choice(usable)

    def value(self, field, owner):
        choose = self.random.choice
        if field.type is Type.SPRITE:
            made = [name for name in self.placed if name != owner]
            return choose(made if field.makes and not self.extreme else self.names)
        if field.type in (Type.INTEGER, Type.REAL) and self.extreme and self.random.random() < 0.1:
            value = min(max(choose(EXTREMES), field.bounds[0]), field.bounds[1])
            return round(value) if field.type is Type.INTEGER else value
        if field.type is Type.INTEGER:
            return min(choose((1, 1, 2, 3, 5) if field.name != "value" else (-2, 1, 1, 3)), field.bounds[1])
        if field.type is Type.REAL:
            positive = field.bounds[0] > 0 or field.name.endswith("Mult")
            return min(choose((0.5, 0.7, 1, 1.5, 2) if positive else REALS), field.bounds[1])
        return choose(
            {
                Type.FLAG: ("True", "True", "False"),
                Type.DIRECTION: ("UP", "DOWN", "LEFT", "RIGHT"),
                Type.RESOURCE: ("gold", "wood"),
                Type.EFFECT: ("killSprite", "stepBack"),
            }[field.type]
        )

    def settings(self, entry, odds, owner=None):
        """Each required parameter, and each other with the chance that `odds` gives its name."""
        words = []
        for field in entry.fields.values():
            allowed = not field.cosmetic and (self.extreme or not field.extension)
            if field.required or (allowed and self.random.random() < odds(field.name)):
                count = self.random.randint(1, 2) if field.many and field.name != "stype1" else 1
                words.append(f"{field.name}={','.join(str(self.value(field, owner)) for _ in range(count))}")
        return " ".join(words)

    def sprite(self, name, entry):
        continuous = self.random.random() < (0.7 if entry.defaults["jump_strength"] else 0.1)

        def odds(key):
            if key in PHYSICS:
                return 0.5 * continuous
            return 0.5 if key in COMMON or key not in SPRITE_FIELDS else 0.06 * (key in RARE)

        physics = f"physicstype=CONT speed={self.random.choice((1, 4, 9))}" * continuous
        return f"{name} > {entry.name} {self.settings(entry, odds, name)} {physics}"

    def sprites(self):
        lines = ["gold > Resource limit=3", "wood > Resource value=2 limit=5", "group >"]
        for place, name in enumerate(self.things):
            entry = self.entry(SPRITES, without=("WalkerJumper", "ResourcePack", "ErraticMissile"))
            lines.append("  " * (place < 2) + self.sprite(name, entry))
        lines.append("avatar >")
        return lines + ["  " + self.sprite(name, self.entry(AVATARS)) for name in self.heroes]

    def rule(self):
        choose = self.random.choice
        entry = EFFECTS[choose(FREQUENT_EFFECTS)] if self.random.random() < 0.3 else self.entry(EFFECTS)
        alone = self.random.random() < 0.2 and (self.extreme or Trait.NEEDS_SECOND not in entry.traits)
        second = (
            choose(("EOS", "EOS", "TIME"))
            if alone
            else " ".join(self.random.sample(self.names, choose((1, 2, 3))))
        )
        rare = {"prob": 0.3, "repeat": 0.05, "applyScore": 0.05, "enabled": 0.02}
        words = self.settings(
            entry, lambda key: rare.get(key, 0) if key in EFFECT_FIELDS else 0.5 * ("score" not in key)
        )
        if entry.name == "addTimer":
            later = choose(("killAll", "setSpeedForAll", "undoAll"))
            words += f" ftype={later} stype={choose(self.things)} timer=4"
        elif second == "TIME":
            words += f" timer={choose((1, 3, 10))} repeating=True {choose(('', 'nextExecution=1'))}"
        words += choose(
            (
                "",
                " scoreChange=1",
                " scoreChange=2,-1",
                " counter=1,0",
                " scoreChangeIfKilled=7" * ("Health" in entry.name),
            )
        )
        return f"{choose(self.names)} {second} > {entry.name} {words}"

    def ending(self):
        entry = self.entry(TERMINATIONS)
        words = self.settings(entry, lambda key: 0.3 * (key not in ("limits", "use_counter", "stype0")))
        limit = {"Timeout": 70, "SpriteCounterMore": 40}.get(entry.name, 0)
        return f"{entry.name} {words} limit={limit} " + "use_counter=True limits=1,1" * (
            limit == 70 and self.players == 2
        )

    def game(self):
        rules = [self.rule() for _ in range(self.random.randint(4, 20))] + ["avatar EOS > stepBack"]
        sprites = self.sprites()
        symbols = [f"{chr(ord('a') + place)} > {name}" for place, name in enumerate(self.placed)]
        sections = {
            "SpriteSet": sprites,
            "LevelMapping": [
                *symbols,
                "A > hero",
                "B > other",
                "x > " + " ".join(self.random.sample(self.placed, 2)),
            ],
            "InteractionSet": self.random.sample(rules, len(rules)),
            "TerminationSet": [self.ending() for _ in range(self.random.randint(0, 2))],
        }
        size = self.random.choice(("", "square_size=10", "square_size=33"))
        text = f"BasicGame no_players={self.players} no_counters=2 obs=wall {size}\n"
        return text + "".join(
            f"  {name}\n" + "".join(f"    {line}\n" for line in lines) for name, lines in sections.items()
        )

    def level(self):
        width, height = self.random.randint(4, 10), self.random.randint(3, 8)
        symbols = [chr(ord("a") + place) for place in range(len(self.placed))] + ["x", "w"]
        cells = [
            self.random.choice(symbols) if self.random.random() < 0.4 else " " for _ in range(width * height)
        ]
        for cell, symbol in zip(self.random.sample(range(len(cells)), self.players), "AB", strict=False):
            cells[cell] = symbol
        return "".join("".join(cells[row * width : (row + 1) * width]) + "\n" for row in range(height))


class QuarryWriter(Writer):
    """Many missiles that are mostly sent back by what they meet, and so come to rest as boulders do."""

    def __init__(self, seed):
        super().__init__(seed, extreme=False)
        self.rocks = self.things[1:3]

    def sprite(self, name, entry):
        choose = self.random.choice
        if name in self.rocks:
            size = choose(("", "", "", "", "wMult=0.5", "hMult=1.5", "cooldown=2"))
            way = choose(("DOWN", "DOWN", "LEFT"))
            return f"{name} > Missile orientation={way} speed={choose(REALS)} {size}"
        if name in self.heroes:
            return f"{name} > ShootAvatar stype={choose(self.things)} speed={choose((0.5, 1))}"
        tame = choose(("Immovable", "Passive", "RandomNPC", f"SpawnPoint stype={self.rocks[0]} prob=0.05"))
        return f"{name} > {tame}" if self.random.random() < 0.8 else super().sprite(name, entry)

    def rule(self):
        choose = self.random.choice
        if self.random.random() < 0.25:
            return super().rule()
        seconds = " ".join(self.random.sample([*self.names, "wall", "EOS", *self.rocks], 3))
        first = choose((*self.rocks, *self.rocks, choose(self.names)))
        return f"{first} {seconds} > stepBack {choose(('', '', '', 'pixelPerfect=True'))}"

    def ending(self):
        return "Timeout limit=500"

    def level(self):
        rows = super().level().splitlines()
        rows = ["".join(self.random.choice("  bbc") if cell == " " else cell for cell in row) for row in rows]
        wall = "w" * len(rows[0])
        return "".join(f"w{row}w\n" for row in (wall, *rows, wall))


class MazeWriter(Writer):
    """Walls that last, with a rule that sends most sprites back. Any other rules may come before it."""

    def __init__(self, seed):
        super().__init__(seed, extreme=False)
        self.names.remove("wall")

    def game(self):
        lines = super().game().splitlines(keepends=True)
        for first in [*self.random.sample(self.names, 4), "avatar", "group"]:
            place = lines.index("  InteractionSet\n") + self.random.randint(1, 4)
            lines.insert(place, f"    {first} wall > stepBack\n")
        return "".join(lines)

    def level(self):
        return "".join(self.random.choice("  w") if cell == " " else cell for cell in super().level())


class StreetWriter(MazeWriter):
    """Wanderers, chasers, missiles and spawn points, which few rules reach without a collision."""

    def __init__(self, seed):
        super().__init__(seed)
        self.effects = [e for e in EFFECTS.values() if not e.references and e.name != "undoAll"]

    def sprite(self, name, entry):
        choose = self.random.choice
        if name in self.heroes:
            return f"{name} > ShootAvatar stype={choose(self.things)}"
        kind = choose(
            (
                f"RandomNPC cons={choose((0, 2))}",
                f"{choose(('Chaser', 'Fleeing'))} stype={choose(('avatar', 'avatar', self.things[0]))}",
                f"Missile orientation={choose(('LEFT', 'DOWN'))}",
                f"SpawnPoint stype={choose(self.things)} prob=0.1 total={choose((0, 2))}",
            )
        )
        extra = choose(("", "", "", "", "cooldown=2", "wMult=0.5", "orientation=UP"))
        return f"{name} > {kind} speed={choose((0.25, 0.5, 1))} {extra}"

    def entry(self, table, without=()):
        local = table is EFFECTS and self.random.random() < 0.9
        return super().entry({e.name: e for e in self.effects} if local else table, without)

    def rule(self):
        rule = super().rule()
        return self.rule() if "undoAll" in rule else rule


def street_game(seed):
    writer = StreetWriter(seed)
    return writer.game(), writer.level()


def maze_game(seed):
    writer = MazeWriter(seed)
    return writer.game(), writer.level()


def quarry_game(seed):
    writer = QuarryWriter(seed)
    return writer.game(), writer.level()


def wild_game(seed, extreme=True):
    """The text of a game and of a level."""
    writer = Writer(seed, extreme)
    return writer.game(), writer.level()
