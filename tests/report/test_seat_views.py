"""Whatever a seat is shown must be the same in any two games that the seat cannot tell apart."""

import functools
import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

import ludolab
from ludolab.api.loading import read_source
from ludolab.arena.seated_agent import SeatedAgent
from ludolab.core.progress import Progress
from ludolab.report.commentary import Commentary, commented
from ludolab.report.replay_player import FrameEncoder
from ludolab.report.scene import Scene, View
from ludolab.sgdl.checker import analyses
from ludolab.sgdl.loading import GAMES

OWN_GAMES = Path(__file__).parents[1] / "sgdl" / "games"
FILES = [*sorted(GAMES.glob("*.sgdl")), *sorted(OWN_GAMES.glob("*.sgdl"))]
HIDDEN = [file for file in FILES if next(analyses(read_source(file))).program.hides]
load = functools.cache(ludolab.load)

FACE_DOWN = """\
class Card
    rank = each of Ant, Bee, Cat, Dog, Eel, Fox, Gnu
pile deck, hidden
player
    zone hand, seen by owner
    zone buried, seen by owner
    zone shown
at game start
    fill deck with Card
    shuffle deck
    for each player
        deal 3 from deck to hand
action bury(card: hand)
    move card to buried
action show(card: hand)
    move card to shown
action burn(card: hand)
    remove card
end when all(empty(hand) for each player)
score sum(rank for each buried)
"""


@pytest.fixture(params=HIDDEN, ids=lambda path: path.stem)
def hidden(request):
    return load(request.param)


@pytest.fixture
def face_down(tmp_path):
    (file := tmp_path / "face-down.sgdl").write_text(FACE_DOWN)
    return ludolab.load(file)


def twins(game, count):
    """Positions from random games, each with a seat and a position that it cannot tell apart."""
    rng = random.Random(0)
    for seed in range(count):
        state, positions = game.start(seed), []
        while not state.is_over and state.tick < 40:
            positions.append(state.copy())
            game.native.step(state.address, rng.choice(state.legal_actions()))
        state = rng.choice(positions)
        seat = state.mover if seed % 2 else rng.randrange(game.players)
        yield state, state.resample(seat, seed), seat, rng


def frames(state, seat, actions):
    """What a page is sent as the actions are played, and the seat's information key at each moment."""
    state, encoder, commentary = (
        state.copy(seed=1),
        FrameEncoder(state.game, View(seat=seat)),
        Commentary(seat),
    )
    state.header.log = encoder.log.address
    yield state.information_key(seat), encoder.frame(state)
    for rng in actions:
        action = rng.choice(state.legal_actions())
        commentary.before(state, action)
        state.game.native.step(state.address, action)
        if state.is_over:  # the final scores are shown to everyone
            return
        yield state.information_key(seat), encoder.frame(state, commentary.after(state))


def assert_pages_alike(game, count):
    differ = False
    for state, twin, seat, rng in twins(game, count):
        differ |= Scene(game).panels(state) != Scene(game).panels(twin)
        seeds = [rng.random() for _ in range(game.players + 2)]
        films = (frames(one, seat, list(map(random.Random, seeds))) for one in (state, twin))
        for (key, frame), (other_key, other_frame) in zip(*films, strict=False):
            if key != other_key:
                break
            assert frame == other_frame
    return differ


def test_pages_show_a_seat_only_what_it_knows(hidden):
    assert_pages_alike(hidden, 8)


def test_pages_keep_face_down_plays_and_the_score_that_they_make(face_down):
    assert assert_pages_alike(face_down, 60)


def test_an_environment_shows_a_seat_only_what_it_knows(hidden):
    envs = pytest.importorskip("ludolab.envs")
    kinds = [{"actions": "parts", "render_mode": "ansi"}]
    kinds += [{"observation": "pixels", "render_mode": "rgb_array"}] * bool(hidden.tiling)
    for options in kinds:
        env = envs.SgdlEnv(hidden, **options)
        env.reset(seed=0)
        assert env.infos["player_0"] == {"level": 0}
        for state, twin, seat, _ in twins(hidden, 6):
            seen = []
            for one in (state, twin):
                env._batch.load_state(one)
                env._selector.begin()
                env.agent_selection = f"player_{seat}" if seat == one.mover else f"player_{one.mover}"
                observed = env.observe(f"player_{seat}")
                env.agent_selection = f"player_{seat}"
                seen.append([observed["observation"], observed["action_mask"], env.render()])
            assert all(map(np.array_equal, *seen))


def test_a_users_agent_gets_the_same_whatever_the_truth_is(hidden):
    got = []

    def spy(state, seat, rng):
        ahead = state.copy()
        ahead.step(*(ahead.legal_actions(one)[0] for one in ahead.movers))
        keys = [state.information_key(one) for one in range(hidden.players)]
        whole = state.view(), state.scores, sorted(state.things().tolist()), keys
        got.append((whole, ahead.view(), state.resample(seat).view(), rng.random()))
        return state.legal_actions(seat)[0]

    for state, twin, seat, _ in twins(hidden, 6):
        if seat == state.mover:
            for one in (state, twin):
                agent = ludolab.agents.agent(spy)
                SeatedAgent(agent, hidden, seat, budget=1, seed=0, progress=Progress()).action(one)
            assert got[-1] == got[-2]
    assert got


def test_a_users_agent_in_simulate_sees_its_own_card_and_only_guesses_the_other():
    game, got = load("kuhn-poker"), []

    def hands(state):
        return [zone.cards[0].kind for zone in state.zones() if zone.seat is not None]

    def spy(state):
        if state.tick == 0:
            got.append(hands(state))
        return state.legal_actions()[0]

    seeds = ludolab.simulate(game, [spy, "random"], episodes=200, workers=1)["seed"]
    right = np.mean(np.array(got) == np.array([hands(game.start(seed)) for seed in seeds]), axis=0)
    assert right[0] == 1 and 0.35 < right[1] < 0.65


def test_a_saved_replay_plays_again_and_can_be_watched_from_a_seat(hidden, tmp_path):
    recorded = ludolab.record(hidden, "random", seed=2, max_ticks=12).replay
    (file := tmp_path / "one.replay.json").write_text(recorded.text())
    watched = ludolab.replay(file, seat=hidden.players - 1)
    assert watched.replay.moves == recorded.moves
    files = watched.files()
    assert set(files) == {"report.html", "report.json", "replay.gif"}
    assert str(recorded.recording.seed) not in files["report.html"] + files["report.json"] + watched.summary()


def test_a_card_is_named_only_if_it_is_turned_face_up(face_down):
    def in_order(state):
        verb = ("bury", "show", "burn")[state.tick // 2]
        return next(one for one in state.legal_actions() if state.move(one).verb == verb)

    playback = ludolab.record(face_down, in_order, seat=0)
    moves = [move for (move,) in playback.replay.moves]
    told = [comment.move for _, comment in commented(playback.replay.recording, 0)][1:]
    expected = [moves[0], "bury a card", *moves[2:]]
    assert told == [f"Player {tick % 2 + 1}: {move}" for tick, move in enumerate(expected)]
    film = re.search(r'<script type="application/json">(.*?)</script>', playback.html())[1]
    shown = json.dumps(json.loads(film)["frames"])
    assert moves[0].split()[1] in shown and moves[1].split()[1] not in shown
    assert "score hidden" in shown


def test_simultaneous_choices_are_told_when_all_have_chosen():
    playback = ludolab.record("goofspiel", "random", max_ticks=2)
    (first,), (second,) = playback.replay.moves
    told = [comment.move for _, comment in commented(playback.replay.recording, 1)]
    assert told == ["", "Player 1: has chosen", f"Player 1: {first} · Player 2: {second}"]


def test_a_seat_that_the_game_does_not_have_is_refused():
    with pytest.raises(ludolab.UsageError, match="from 0 to 1, not 2"):
        ludolab.record("kuhn-poker", "random", seat=2)


def test_a_seats_view_is_not_saved_beside_the_whole_replay(tmp_path):
    ludolab.record("kuhn-poker", "random").save(tmp_path)
    with pytest.raises(ludolab.UsageError, match="tells every secret"):
        ludolab.record("kuhn-poker", "random", seat=0).save(tmp_path)
