from types import SimpleNamespace

from ludolab.generation.games.archive import Archive


def judged(name, fitness, *place, rejected=None):
    return name, SimpleNamespace(fitness=fitness, place=place, rejected=rejected)


def test_each_cell_keeps_its_fittest_and_a_tie_keeps_the_older():
    archive = Archive(2)
    archive.add([judged("weak", 0.2, 0, 0), judged("old", 0.5, 0.01, 0.01), judged("far", -1, 1, 0)])
    archive.add(
        [judged("tie", 0.5, 0, 0), judged("beyond", 0.7, 9, -9), judged("bad", 1, 0, 1, rejected="idle")]
    )
    assert archive.elites == [(0.7, "beyond"), (0.5, "old")]
