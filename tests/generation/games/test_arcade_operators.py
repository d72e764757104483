from random import Random

import pytest

from ludolab.api.loading import bundled_games, read_source
from ludolab.generation.games.arcade import GRID, OPERATORS, PAPER, Draft, crossover, mutate, random_game
from ludolab.generation.games.arcade.ablation import decisive_rules, without_idle_rules
from ludolab.generation.games.arcade.naming import with_descriptive_names
from ludolab.generation.games.arcade.static_analysis import pruned, unplaced_sprites, with_sensible_scores
from ludolab.generation.playback import ActionScript, play_back, without_initial_wait
from ludolab.generation.screening import build_limited
from ludolab.vgdl.checker import check
from ludolab.vgdl.game import Action
from ludolab.vgdl.printer import rule_text
from ludolab.vgdl.vocabulary import AVATARS, EFFECTS, SPRITES


def errors(draft):
    return [str(found) for found in check(draft.source()) if found.severity == "error"]


@pytest.fixture(scope="module")
def designed():
    names = [name for name, file in bundled_games().items() if file.suffix == ".txt"]
    return [Draft.of(read_source(name, level=0)) for name in names]


@pytest.mark.parametrize("lexicon", [PAPER, GRID])
def test_lexicons_hold_only_words_that_gvgai_knows(lexicon):
    for words, declared in (
        (lexicon.avatars, AVATARS),
        (lexicon.sprites, SPRITES),
        (lexicon.effects, EFFECTS),
    ):
        assert words and not any(declared[word].extension for word in words)


@pytest.mark.parametrize("lexicon", [PAPER, GRID])
def test_random_games_are_valid_and_within_the_papers_limits(lexicon):
    rng = Random(0)
    for _ in range(40):
        draft = random_game(rng, lexicon)
        assert not errors(draft)
        assert 3 <= len(draft.rules.sprites) <= 25 and 3 <= len(draft.rules.interactions) <= 25
        assert 1 <= len(draft.rules.terminations) <= 2
        assert "".join(draft.levels[0]).count("A") == 1


def test_mutation_changes_a_quarter_of_the_rules_and_nothing_else(designed):
    rng, parent = Random(0), max(designed, key=lambda draft: len(draft.rules.interactions))
    rules, changed = parent.rules.interactions, []
    for _ in range(150):
        mutant = mutate(parent, rng)
        assert mutant.with_rules(interactions=rules) == parent
        changed.append(sum(old != new for old, new in zip(rules, mutant.rules.interactions, strict=True)))
    assert min(changed) == 1
    expected = len(rules) / 4 + 0.75 ** len(rules)
    assert sum(changed) / len(changed) == pytest.approx(expected, abs=0.35)


def test_every_operator_keeps_designed_games_valid(designed):
    rng = Random(1)
    for parent in designed:
        for operator in (mutate, *OPERATORS):
            assert not errors(operator(parent, rng)), operator.__name__
        assert not errors(crossover(parent, rng.choice(designed), rng))


def test_long_lines_of_descent_stay_valid():
    rng = Random(2)
    drafts = [random_game(rng, GRID, 7) for _ in range(4)]
    for step in range(300):
        parent = drafts[step % 4]
        child = (
            crossover(parent, rng.choice(drafts), rng)
            if step % 7 == 0
            else rng.choice(list(OPERATORS))(parent, rng)
        )
        drafts[step % 4] = child = pruned(with_sensible_scores(child))
        assert not errors(child)
        assert not errors(with_descriptive_names(child))


def test_gvgais_games_have_valid_mutants(shared):
    rng = Random(3)
    for path in sorted(shared.glob("vgdl/games/gridphysics/*_lvl0.txt"))[::4]:
        source = read_source(path.with_name(path.name.replace("_lvl0", "")), level=0)
        if not any(found.severity == "error" for found in check(source)):
            assert not errors(mutate(Draft.of(source), rng)), path.name


@pytest.fixture
def cluttered(arcade):
    return arcade(
        "wwwwwwwww\nwpA c  gw\nwwwwwwwww\nwb     tw\nwwwwwwwww",
        sprites=[
            "goal > Immovable",
            "pit > Immovable",
            "coin > Immovable",
            "bat > RandomNPC",
            "toy > Passive",
        ],
        mapping=["g > goal", "p > pit", "c > coin", "b > bat", "t > toy"],
        rules=[
            "avatar wall > stepBack",
            "goal avatar > killSprite",
            "avatar pit > killSprite scoreChange=2",
            "coin avatar > flipDirection",
            "bat wall > stepBack",
            "toy bat > killSprite scoreChange=1",
            "avatar toy > killSprite",
        ],
        endings=["SpriteCounter stype=goal win=True", "SpriteCounter stype=avatar win=False"],
    )


WINS, LOSES = (ActionScript(0, 0, (), (action,) * 9) for action in (Action.RIGHT, Action.LEFT))


def test_ablation_keeps_the_rules_that_change_an_episode(cluttered):
    scripts = [WINS._replace(actions=WINS.actions[:5]), LOSES]
    decisive = decisive_rules(cluttered, Draft.of(cluttered.source), scripts)
    assert list(map(rule_text, decisive)) == [
        "goal avatar > killSprite",
        "avatar pit > killSprite scoreChange=2",
    ]
    lean = pruned(without_idle_rules(cluttered, scripts, spared=()))
    assert [sprite.name for sprite in lean.rules.sprites] == ["goal", "pit"]
    assert set("".join(lean.levels[0])) == set("wpAg ")
    assert play_back(build_limited(lean.source()), scripts[0]) == play_back(cluttered, scripts[0])


def test_points_go_to_progress_and_not_to_dying_or_looking_on(cluttered):
    scored = [
        rule_text(rule)
        for rule in with_sensible_scores(Draft.of(cluttered.source)).rules.interactions
        if rule.settings
    ]
    assert scored == ["goal avatar > killSprite scoreChange=1"]


def test_a_sprite_that_is_neither_placed_nor_made_is_absent(cluttered):
    draft = Draft.of(cluttered.source)
    assert unplaced_sprites(draft) == []
    assert unplaced_sprites(
        Draft(draft.rules, (tuple(row.replace("b", " ") for row in draft.levels[0]),))
    ) == ["bat"]


def test_new_names_say_what_things_do_and_change_no_play(cluttered):
    named = with_descriptive_names(Draft.of(cluttered.source))
    assert [sprite.name for sprite in named.rules.sprites][:2] == ["star", "spikes"]
    assert play_back(build_limited(named.source()), WINS) == play_back(cluttered, WINS)


def test_a_needless_wait_is_cut_from_a_script(corridor):
    waiting = WINS._replace(actions=(Action.NIL,) * 20 + WINS.actions[:5])
    assert without_initial_wait(corridor, waiting).actions == (Action.RIGHT,) * 5


def test_the_operators_keep_their_released_import_path():
    from ludolab.search.games import arcade, strategy

    assert arcade.mutate is mutate and strategy.vary.__module__.startswith("ludolab.generation")
