import pytest

import ludolab
from ludolab.core.diagnostics import InputError
from ludolab.generation.boards.parser import load_spec
from ludolab.measures.estimates import proportion
from ludolab.measures.outcomes import win_shares

QUICK = load_spec("siphon").text.content.replace("budget  1000", "budget 60")


@pytest.mark.parametrize("handicap", [0.25, -0.25])
def test_a_handicap_holds_when_the_saved_level_is_played_afresh(tmp_path, handicap):
    (spec := tmp_path / "quick.board").write_text(QUICK)
    result = ludolab.generate_board(spec, handicap=handicap, count=1, episodes=2000)
    result.save(tmp_path)
    confirmed = result.boards[0].first_seat
    game = ludolab.load("rune-wars", level=tmp_path / "quick-1.txt")
    replayed = proportion(win_shares(ludolab.simulate(game, "mcts", budget=60, episodes=2000, seed=77))[:, 0])
    assert confirmed.samples == 2000
    assert (confirmed - replayed).low < 0 < (confirmed - replayed).high
    assert replayed.value == pytest.approx(0.5 - handicap, abs=0.06)
    assert result.fitness > 1.8


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("play rune-wars", "play pig", "not an SGDL game for two players with a map"),
        ("    . . . . . . . .\n", "    - . . . . . . -\n", "another shape"),
        ("fire", "flame", "its terrain has no flame"),
        ("0..6", "0..12", "up to 9 pieces"),
        (QUICK[QUICK.index("play rune-wars") :], "", "no game to judge fairness by"),
    ],
)
def test_a_game_that_does_not_fit_the_board_is_refused(tmp_path, old, new, words):
    (spec := tmp_path / "misfit.board").write_text(QUICK.replace(old, new))
    with pytest.raises(InputError, match=words):
        ludolab.generate_board(spec, fair=True)
