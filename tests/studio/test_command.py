import importlib.util
import json
import socket
import webbrowser
from urllib.parse import parse_qs, urlsplit

import pytest
import uvicorn

from ludolab.api.bundled import new_game


@pytest.fixture
def bound(monkeypatch):
    """The addresses that a command listens on. Its server returns at once."""
    addresses = []
    monkeypatch.setattr(uvicorn.Server, "run", lambda _, sockets: addresses.append(sockets[0].getsockname()))
    monkeypatch.setattr(webbrowser, "open", pytest.fail)
    return addresses


def test_the_studio_listens_on_loopback_and_prints_where(run, bound, tmp_path):
    status, out, _ = run("studio", tmp_path, "--port", 0, "--no-browser")
    ((host, port),) = bound
    assert (status, host) == (0, "127.0.0.1")
    assert f"http://127.0.0.1:{port}/" in out


@pytest.mark.parametrize(
    ("arguments", "game"),
    [
        (["maze.txt"], "file:maze.txt"),
        (["maze.txt", "--level", 1], "given:maze.txt"),
        (["maze.txt", "--set", "gem.limit=4"], "given:maze.txt"),
        (["pig"], "given:pig.sgdl"),
    ],
)
def test_play_opens_a_file_as_itself_and_anything_else_as_a_copy(
    run, bound, tmp_path, monkeypatch, arguments, game
):
    monkeypatch.chdir(tmp_path)
    files = new_game(tmp_path / "maze", "labyrinth")
    _, out, _ = run("play", *arguments, "--port", 0, "--no-browser", "--json")
    assert parse_qs(urlsplit(json.loads(out)["url"]).fragment) == {"game": [game]}
    assert sorted(tmp_path.iterdir()) == sorted(files)


def test_a_taken_port_or_a_missing_folder_is_explained(run, bound, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, error = run("studio", tmp_path, "--port", taken.getsockname()[1])
    assert (status, "--port" in error) == (2, True)
    status, _, error = run("studio", tmp_path / "absent")
    assert (status, "there is no folder" in error) == (2, True)


def test_a_missing_extra_is_named(run, monkeypatch, tmp_path):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name != "rocher" and find_spec(name))
    status, _, error = run("studio", tmp_path)
    assert (status, "pip install 'ludolab[studio]'" in error) == (1, True)
