from types import SimpleNamespace

from ludolab.generation.games.archive import Archive


def evaluated(name, fitness, *place, rejected=None):
    return name, SimpleNamespace(fitness=fitness, place=place, rejected=rejected)


def test_each_cell_keeps_its_fittest_and_a_tie_keeps_the_older():
    archive = Archive(2, lambda game: "")
    archive.add(
        [
            evaluated("weak", 0.2, 0, 0),
            evaluated("old", 0.5, 0.01, 0.01),
            evaluated("far", -1, 1, 0),
        ]
    )
    archive.add(
        [
            evaluated("tie", 0.5, 0, 0),
            evaluated("beyond", 0.7, 9, -9),
            evaluated("bad", 1, 0, 1, rejected="idle"),
        ]
    )
    assert archive.elites == [(0.7, "beyond"), (0.5, "old")]
