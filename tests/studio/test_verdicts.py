"""A finding links to its place and to an episode that shows it, and a verdict says what an edit moved."""

import pytest

import ludolab
from ludolab.api.loading import read_source
from ludolab.core.progress import Progress
from ludolab.measures.findings import Finding
from ludolab.studio.finding_links import FindingLinks, Link
from ludolab.studio.verdicts import verdicts


def results(file, earlier=None):
    return list(verdicts(read_source(file), earlier, 0, False, Progress()))


def test_a_class_that_is_too_strong_links_to_its_stats_and_to_a_game_that_it_wins(race):
    race.write_text(race.read_text().replace("50%", "30%").replace("80%", "90%"))
    last = results(race)[-1]
    found = next(one for one in last.facts["findings"] if one["headline"] == "Fox is too strong.")
    assert "Fox  90%" in race.read_text().split("\n")[found["links"][0]["line"] - 1]
    replay = last.examples[found["example"]["number"]].replay()
    fielded = [replay.recording.game.materials[index][0] for index in replay.recording.materials]
    assert dict(zip(fielded, replay.outcome["results"], strict=True)) == {"Fox": "win", "Hare": "loss"}


def test_a_fault_links_to_its_line_and_to_a_game_that_ends_in_it(write):
    last = results(
        write("faulty.sgdl", "n = 3\naction go\n    n -= 1\n    n = n mod n + n\nlimit 9 turns\n")
    )[-1]
    (found,) = last.facts["findings"]
    assert found["links"][0]["line"] == 4 and last.examples[0].replay().outcome["ending"] == "rule fault"


@pytest.mark.parametrize(
    ("game", "headline", "link"),
    [
        (
            "four-banners",
            "Stray Dog is too weak.",
            Link("Stray Dog, four-banners.csv C3", parameter="Stray Dog.cost"),
        ),
        ("tic-tac-toe", "The opening b2 is dominant.", Link("cell b2", cell=4)),
        ("tactics", "Most games run out of time.", Link("line 5", 5)),
    ],
)
def test_a_finding_links_to_a_cell_of_a_sheet_or_a_map_or_to_the_rule_at_fault(game, headline, link):
    assert FindingLinks(ludolab.load(game)).of(Finding("warning", headline)) == [link]


def test_a_verdict_says_what_an_edit_moved_and_nothing_of_a_comment(race):
    race.write_text(text := race.read_text().replace("80%", "90%"))
    earlier = read_source(race)
    race.write_text(text + "# a comment\n")
    assert results(race, earlier)[-1].facts["moved"]["tone"] == "note"
    race.write_text(text.replace("Fox  90%", "Fox  30%"))
    moved = results(race, earlier)[-1].facts["moved"]["detail"]
    assert "Fox fell" in moved and "Hare rose" in moved


def test_a_first_glance_never_condemns_a_game(race):
    assert next(verdicts(read_source(race), None, 0, False, Progress())).facts["verdict"]["tone"] == "note"
