"""What Save writes, and what it asks about first."""

import pytest

GAME = "BasicGame\n  SpriteSet\n    avatar > MovingAvatar\n"


@pytest.fixture
def post(client):
    def save(*files, accepted=None):
        listed = [dict(zip(("name", "text", "saved"), file, strict=False)) for file in files]
        return client.post("/api/save", json={"files": listed, "accepted": accepted or {}})

    return save


def texts(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


def test_a_file_changed_on_disk_stops_the_whole_save(post, folder):
    (folder / "game.txt").write_text("theirs\n")
    files = ("game.txt", "mine\n", "old\n"), ("game_lvl0.txt", "A")
    assert post(*files).json()["changes"][0]["diff"][1:] == ["-theirs", "+mine"]
    assert post(("game.txt", "mine\n")).status_code == 409, "a new game must not replace a file"
    assert post(*files, accepted={"game.txt": "theirs, before\n"}).status_code == 409
    assert texts(folder) == {"game.txt": "theirs\n"}
    assert post(*files, accepted={"game.txt": "theirs\n"}).status_code == 200
    assert texts(folder) == {"game.txt": "mine\n", "game_lvl0.txt": "A"}


def test_an_unedited_file_is_written_only_if_it_has_gone(post, folder):
    (folder / "game_lvl0.txt").write_text("theirs")
    post(("game.txt", GAME, GAME), ("game_lvl0.txt", "A", "A"), ("game_lvl1.txt", "AA", "A"))
    assert texts(folder) == {"game.txt": GAME, "game_lvl0.txt": "theirs", "game_lvl1.txt": "AA"}


@pytest.mark.parametrize("leftover", ["game_lvl1.txt", "GAME_level7.txt"])
def test_the_levels_of_a_replaced_game_are_deleted_but_only_after_a_question(post, folder, leftover):
    before = {"game.txt": GAME, "game_lvl0.txt": "A", leftover: "wA", "gamer_lvl1.txt": "Aw"}
    for name, text in before.items():
        (folder / name).write_text(text)
    files = ("game.txt", GAME), ("game_lvl0.txt", "A")
    (change,) = post(*files).json()["changes"]
    assert (change["name"], change["new"], texts(folder)) == (leftover, None, before)
    post(*files, accepted={leftover: before.pop(leftover)})
    assert texts(folder) == before


@pytest.mark.parametrize(
    ("existing", "new"),
    [
        ("rs.txt", "RS.txt"),
        ("rs.txt", "rs.sgdl"),
        ("rs.sgdl", "rs.txt"),
        ("rs.txt", "rs_lvl5.txt"),
        ("rs.txt", "RSlevel5.sgdl"),
        ("rs_lvl5.txt", "rs.txt"),
    ],
)
def test_a_name_that_would_mix_two_games_levels_is_refused(post, folder, existing, new):
    (folder / existing).write_text(GAME)
    assert "would be mixed up" in post((new, GAME)).json()["error"]
    assert post(("rs-2.txt", GAME)).status_code == 200
    assert sorted(texts(folder)) == sorted([existing, "rs-2.txt"])


def test_a_file_from_windows_opens_clean_and_keeps_its_encoding(client, post, folder):
    (folder / "game.txt").write_bytes(GAME.replace("\n", "\r\n").encode("utf-8-sig"))
    assert client.get("/api/folder").json()["games"] == ["game.txt"]
    (file,) = client.get("/api/games/file", params={"name": "game.txt"}).json()["files"]
    assert file["text"] == GAME
    assert post(("game.txt", "# new\n" + GAME, GAME)).status_code == 200
    assert (folder / "game.txt").read_bytes().startswith(b"\xef\xbb\xbf# new\r\nBasicGame\r\n")


def test_save_as_keeps_the_encoding_and_the_way_to_a_sheet(client, folder):
    rules = 'stats from "units.csv" types "Type"\n'
    (folder / "sub").mkdir()
    (folder / "sub" / "game.sgdl").write_bytes(rules.replace("\n", "\r\n").encode("utf-8-sig"))
    request = {"files": [{"name": "copy.sgdl", "text": rules}], "origins": {"copy.sgdl": "sub/game.sgdl"}}
    saved = client.post("/api/save", json=request).json()
    assert saved == rules.replace("units", "sub/units")
    assert (folder / "copy.sgdl").read_bytes() == saved.replace("\n", "\r\n").encode("utf-8-sig")


def test_a_removed_level_is_deleted_unless_it_has_changed_on_disk(client, folder):
    for name, text in {
        "game.txt": GAME,
        "game_lvl0.txt": "A",
        "game_lvl1.txt": "theirs",
        "other.txt": "w",
    }.items():
        (folder / name).write_text(text)
    removed = [{"name": name, "text": "w", "saved": "w"} for name in ("game_lvl1.txt", "other.txt")]
    request = {"files": [{"name": "game.txt", "text": GAME, "saved": GAME}], "removed": removed}
    assert client.post("/api/save", json=request).status_code == 409
    (folder / "game_lvl1.txt").write_text("w")
    client.post("/api/save", json=request)
    assert sorted(texts(folder)) == ["game.txt", "game_lvl0.txt", "other.txt"]
