import asyncio
import http.client
import os
import subprocess
import sys

import pytest

from ludolab.studio.request_guard import MAX_REQUEST_BYTES, RequestGuard

GAME = "BasicGame\n  SpriteSet\n    avatar > MovingAvatar\n"


def save(client, name, text, saved=None):
    return client.post("/api/save", json={"files": [{"name": name, "text": text, "saved": saved}]})


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "localhost.example.com"},
        {"Host": "127.0.0.1@example.com"},
        {"Origin": "http://example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_write(client, folder, headers):
    assert client.get("/api/folder", headers=headers).status_code == 403
    written = client.post("/api/save", json={"files": [{"name": "a.txt", "text": GAME}]}, headers=headers)
    assert written.status_code == 403
    assert not list(folder.iterdir())


def test_its_own_page_is_answered_also_through_a_tunnel_or_a_link(client):
    tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9"}
    assert client.get("/api/folder", headers=tunnel).status_code == 200
    linked = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert linked.status_code == 200
    assert "frame-ancestors 'none'" in linked.headers["Content-Security-Policy"]


# It drops its rights only once it has imported what it needs. Then it reads the answer, or hangs up at once.
STRANGER = """import os, socket, sys
port, body, waits = int(sys.argv[1]), sys.argv[2], sys.argv[3] == "True"
os.setuid(65534)
with socket.socket() as line:
    line.connect(("127.0.0.1", port))
    head = ["POST /api/save HTTP/1.1", "Host: localhost", "Content-Type: application/json"]
    line.sendall("\\r\\n".join([*head, f"Content-Length: {len(body)}", "", body]).encode())
    print(waits and line.recv(999))
"""


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root on Linux, to be another")
@pytest.mark.parametrize("waits", [True, False])
def test_another_account_of_the_machine_is_refused(client, folder, waits):
    arguments = str(client.base_url.port), '{"files": [{"name": "theirs.txt", "text": "A"}]}', str(waits)
    done = subprocess.run([sys.executable, "-c", STRANGER, *arguments], capture_output=True, check=True)
    assert (b"only the account that started it" in done.stdout) == waits
    assert save(client, "mine.txt", GAME).status_code == 200
    assert [file.name for file in folder.iterdir()] == ["mine.txt"]


def test_no_websocket_is_accepted():
    sent = []

    async def send(message):
        sent.append(message["type"])

    asyncio.run(RequestGuard(app=None)({"type": "websocket"}, None, send))
    assert sent == ["websocket.close"]


@pytest.mark.parametrize(
    ("header", "status"),
    [(("Content-Length", str(MAX_REQUEST_BYTES + 1)), 413), (("Transfer-Encoding", "chunked"), 411)],
)
def test_a_request_of_unbounded_size_is_refused_before_it_is_read(client, header, status):
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=30)
    connection.request("POST", "/api/check", headers=dict([header]))
    assert connection.getresponse().status == status
    connection.close()


@pytest.fixture
def outside(folder, tmp_path):
    """A game outside the folder, with links to it and to its folder from inside."""
    secret = tmp_path / "secret.txt"
    secret.write_text(GAME)
    (folder / "link.txt").symlink_to(secret)
    (folder / "door").symlink_to(tmp_path)
    (folder / "dangling.txt").symlink_to(tmp_path / "new.txt")
    return secret


def test_nothing_outside_the_folder_is_listed_read_or_written(client, folder, outside):
    assert client.get("/api/folder").json()["games"] == []
    ways_out = [str(outside), os.path.relpath(outside, folder), "link.txt", "door/secret.txt", "dangling.txt"]
    for name in ways_out:
        assert client.get("/api/games/file", params={"name": name}).status_code == 403
        assert client.get("/api/games/bundled", params={"name": name}).status_code == 404
        assert client.get("/api/replay", params={"name": name}).status_code == 403
        assert save(client, name, "gone", saved=GAME).status_code == 403
    assert [(file, file.read_text()) for file in outside.parent.iterdir()] == [(outside, GAME)]


def test_rules_cannot_read_a_sheet_from_outside(client, folder, outside, lopsided):
    (sheet := outside.with_name("pay.csv")).write_text("name,pace\nHare,0.5\nFox,0.8\n")
    for name in (sheet, "door/pay.csv"):
        draft = {"files": [{"name": "race.sgdl", "text": f'{lopsided}stats from "{name}"\n'}]}
        assert client.post("/api/parameters", json=draft).status_code == 403
        assert client.get("/api/games/sheet", params={"name": str(name)}).status_code == 403


def test_a_level_cannot_be_a_link_to_outside(client, folder, outside):
    (folder / "game.txt").write_text(GAME)
    (folder / "game_lvl0.txt").symlink_to(outside)
    assert client.get("/api/games/file", params={"name": "game.txt"}).status_code == 403


@pytest.mark.parametrize(
    "name", ["agent.py", ".git/notes.txt", ".hidden.txt", "", "a\0.txt", "x" * 999 + ".txt"]
)
def test_only_game_files_are_written(client, folder, name):
    assert save(client, name, GAME).status_code in (400, 403)
    assert not list(folder.iterdir())


def test_the_page_cannot_name_code_to_run(client, bundled, tmp_path):
    (tmp_path / "agent.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    setup = {"players": [f"{tmp_path / 'agent.py'}:play"]}
    refusal = client.post("/api/sessions", json={"draft": bundled("pig"), "setup": setup})
    assert "cannot play here" in refusal.json()["error"]
    order = {"task": "balance", "draft": bundled("pig"), "targets": f"{tmp_path / 'agent.py'}:play<1"}
    assert "runs no code" in client.post("/api/jobs", json=order).json()["error"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("path", ["check", "save", "parameters", "canvas", "sessions", "jobs"])
@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[1]", b'{"files": []}', b'{"files": [{"name": "a.txt", "text": "\\ud800"}]}', b"[" * 5000],
)
def test_a_malformed_request_gets_a_message(client, folder, path, body):
    response = client.post(f"/api/{path}", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code in (400, 422)
    assert response.json()["error"]
