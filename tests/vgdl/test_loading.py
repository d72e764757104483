import os

import pytest
from vgdl.writing import LEVEL, game, marked

from ludolab.core.diagnostics import InputError, UsageError
from ludolab.core.files import Text
from ludolab.vgdl.checker import check, prepare
from ludolab.vgdl.loading import read_source


def write(folder, **files):
    for name, content in files.items():
        (folder / f"{name}.txt").write_text(content)
    return folder / f"{next(iter(files))}.txt"


def test_levels_are_found_in_numeric_order_and_chosen_by_number_or_path(tmp_path):
    path = write(tmp_path, dive=game(), dive_lvl10="ten", dive_lvl2="two", diver_lvl0="no", level="any")

    def levels(choice):
        return [level.content for level in read_source(path, choice).levels]

    assert levels(None) == ["two", "ten"]
    assert levels([10, 2, tmp_path / "level.txt"]) == ["ten", "two", "any"]
    with pytest.raises(UsageError, match="It has: 2, 10"):
        levels(0)


@pytest.mark.parametrize(("name", "level"), [("dive", "level"), ("dive_desc_3", "dive_lvl3")])
def test_other_namings_of_levels(tmp_path, name, level):
    path = write(tmp_path, **{name: game(), level: LEVEL, "sink_lvl3": "no"})
    assert [text.content for text in read_source(path).levels] == [LEVEL]


def test_a_game_without_a_level_can_be_checked_but_not_played(tmp_path):
    source = read_source(write(tmp_path, dive=game()))
    assert check(source) == ()
    with pytest.raises(InputError, match=r"dive_lvl0\.txt"):
        prepare(source)


def test_python_strings_are_joined_and_reported_at_their_own_lines(tmp_path):
    path = tmp_path / "dive.py"
    path.write_text(
        f"'''A game.'''\nprint 'old'  # it's \"\"\"\nshared = '''\\\n{game()}'''\n"
        f'rules = shared + """\n  Timeout limit=soon"""\nlevel = """\n{LEVEL.replace(" ", "?")}"""\n'
    )
    lines = path.read_text().split("\n")
    found = check(read_source(path))
    assert [marked(one) for one in found] == ["soon", "?"]
    assert all(one.quote == lines[one.span.line - 1] for one in found)


def test_a_chat_reply_may_hold_other_blocks(tmp_path):
    reply = f"Sure!\n```\n{LEVEL}```\nRun:\n```sh\nludolab play it\n```\n~~~vgdl\n{game()}~~~\n"
    (level,) = prepare(read_source(write(tmp_path, reply=reply))).levels
    assert level.rows == tuple(LEVEL.splitlines())


@pytest.mark.parametrize(
    "reply",
    [
        f'```python\nlevel = """\n{LEVEL}"""\nrules = """\n{game()}"""\n```\n',
        f"```\n{game().replace('    Inter', '```@Rules:@```@    Inter')}```\n```\n{LEVEL}```",
        f"```\n{game()}```\nBefore, it was:\n```\n{game('bat > Bat')}```\n```\n{LEVEL}```",
    ],
    ids=["python in a fence", "a block for each section", "a second game"],
)
def test_other_shapes_of_reply(reply):
    checked = prepare(read_source(Text("reply", reply.replace("@", "\n"))))
    assert (len(checked.rules.effects), checked.warnings) == (2, ())
    assert [level.rows for level in checked.levels] == [tuple(LEVEL.splitlines())]


def test_a_ragged_level_in_a_reply_is_found_and_its_rows_are_blamed():
    [found] = check(read_source(Text("reply", f"```\n{game()}```\n```\nwwwwwwww\nwAgw\nwwwwwwww\n```")))
    assert "shorter" in found.message


def test_a_level_written_after_its_folder_was_read_is_found(tmp_path):
    path = write(tmp_path, dive=game())
    os.utime(tmp_path, (0, 0))
    assert not read_source(path).levels
    for count in (1, 2):
        write(tmp_path, **{f"dive_lvl{count}": LEVEL})
        assert len(read_source(path).levels) == count


def test_a_row_of_water_closes_no_fence():
    reply = f"```\n{game(symbols='~ > wall')}```\n```\n~~~~\nA g~\n~~~~\n```"
    assert prepare(read_source(Text("reply", reply))).levels[0].rows == ("~~~~", "A g~", "~~~~")
