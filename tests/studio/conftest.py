import shutil
import socket
import threading
from dataclasses import asdict

import pytest

from ludolab.api.loading import read_source
from ludolab.studio.drafts import Draft
from ludolab.studio.folder import Folder

uvicorn = pytest.importorskip("uvicorn")
httpx = pytest.importorskip("httpx")

PATIENCE = 300  # seconds: from a cold cache, a first request compiles an engine


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """A running studio: its address and its folder. All tests share it, and so its warm job process."""
    from ludolab.studio.accounts import protocol_for
    from ludolab.studio.app import create_app

    root = tmp_path_factory.mktemp("games")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(create_app(Folder(root)), http=protocol_for(listener), log_level="warning")
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", root
        server.should_exit = True
        thread.join()


@pytest.fixture
def folder(studio):
    """The studio's folder, emptied."""
    for path in studio[1].iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    return studio[1]


@pytest.fixture(scope="session")
def client(studio):
    with httpx.Client(base_url=studio[0], timeout=PATIENCE, trust_env=False) as session:
        yield session


@pytest.fixture
def ask(client):
    """Post to the interface as the page does, and return the answer, which must not be a refusal."""

    def post(path, body=None):
        response = client.post(f"/api/{path}", json=body)
        assert response.status_code == 200, response.text
        return response.json()

    return post


@pytest.fixture
def bundled():
    """A bundled game as the page would send it."""
    return lambda name: asdict(Draft.copy_of(read_source(name)))


@pytest.fixture
def lopsided():
    """A race that is even only if both runners have the same pace. Their stats are left to the test."""
    return """\
players 2, first by chance
material Hare or Fox
class Runner
    pace in 30%..90% step 10%
    action run
        if chance(pace)
            win
class Hare is Runner
class Fox is Runner
"""
