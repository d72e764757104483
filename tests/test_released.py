"""What users stored with each release must open whole in this one."""

import shutil

import ludolab


def test_every_released_replay_plays_out_as_recorded(shared):
    files = sorted((shared / "released").rglob("*.replay.json"))
    assert len(files) >= 34
    failures = []
    for file in files:
        try:
            ludolab.replay(file)
        except ludolab.LudolabError as error:
            failures.append(str(error))
    assert not failures, "\n".join(failures)


def test_every_released_search_is_resumed_or_left_whole(shared, run, tmp_path, monkeypatch):
    originals = sorted((shared / "released").glob("*/stored-search"))
    assert originals
    for original in originals:
        copy = shutil.copytree(original, tmp_path / original.parent.name, copy_function=shutil.copyfile)
        for folder in (copy, *copy.rglob("*/")):
            folder.chmod(0o700)  # the originals are read-only
        monkeypatch.chdir(copy)
        status, _, messages = run("generate", "level", "maze.txt", "--count", 3, "--out", "stored")
        assert status == 0, messages
        assert "Resumed: " in messages or "a new search was started beside" in messages
        assert (copy / "stored/report.html").is_file()
        for file in filter(lambda path: path.is_file(), original.rglob("*")):
            kept = copy / file.relative_to(original)
            assert kept.is_file()
            if file.suffix == ".txt":
                assert kept.read_bytes() == file.read_bytes()
