import re
from pathlib import Path

from vgdl.writing import source

from ludolab.vgdl import reference, vocabulary
from ludolab.vgdl.checker import check

DOCS = Path(__file__).parents[2] / "docs"


def test_the_reference_page_is_current():
    assert (DOCS / "vgdl-reference.md").read_text(encoding="utf-8") == reference.page() + "\n"


def test_the_vocabulary_has_as_many_words_as_gvgai():
    tables = (vocabulary.SPRITES, vocabulary.AVATARS, vocabulary.EFFECTS, vocabulary.TERMINATIONS)
    assert [sum(not entry.extension for entry in table.values()) for table in tables] == [31, 19, 58, 6]


def test_the_guide_starts_with_a_faultless_game():
    rules, level = re.findall(
        r"```text\n(.*?)```", (DOCS / "vgdl.md").read_text(encoding="utf-8"), re.DOTALL
    )[:2]
    assert check(source(rules, level)) == ()
