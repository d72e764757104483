import contextlib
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

CORRIDOR = """\
BasicGame
    SpriteSet
        goal > Immovable
        avatar > MovingAvatar
    LevelMapping
        g > goal
    InteractionSet
        avatar wall > stepBack
        goal avatar > killSprite scoreChange=1
    TerminationSet
        SpriteCounter stype=goal win=True
        Timeout limit=500 win=False
"""


@contextlib.contextmanager
def serving(root, port=0, **settings):
    """Run a studio in a thread, and yield its port."""
    from ludolab.studio.account_guard import protocol_for
    from ludolab.studio.app import create_app

    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app, protocol = create_app(Folder(root)), protocol_for(listener)
        server = uvicorn.Server(uvicorn.Config(app, http=protocol, log_level="warning", **settings))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """A running studio: its address and its folder. All tests share it, and so its warm job process."""
    root = tmp_path_factory.mktemp("games")
    with serving(root) as port:
        yield f"http://127.0.0.1:{port}", root


@pytest.fixture
def own_studio(folder):
    """A second studio on the same folder, which a test may stop and start. It warms up no job process."""

    class Studio(contextlib.ExitStack):
        port = 0

        def start(self):
            self.port = self.enter_context(serving(folder, self.port, lifespan="off"))
            return f"http://127.0.0.1:{self.port}"

    with Studio() as own:
        yield own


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


@pytest.fixture
def race(folder, lopsided):
    (rules := folder / "race.sgdl").write_text(lopsided + "stats\n      pace\n    Hare 50%\n    Fox  80%\n")
    return rules


@pytest.fixture
def corridor(folder):
    """A tiny arcade game of two levels."""
    (rules := folder / "corridor.txt").write_text(CORRIDOR)
    for number, row in enumerate(("wA  gw", "wg A w")):
        (folder / f"corridor_lvl{number}.txt").write_text(f"wwwwww\n{row}\nwwwwww\n")
    return rules


@pytest.fixture(scope="module")
def browser_context():
    """One browser for a module. Playwright runs an event loop, which must not outlive these tests."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        context = browser.new_context(viewport={"width": 1280, "height": 720})
        context.set_default_timeout(PATIENCE * 1000)
        playwright.expect.set_options(timeout=PATIENCE * 1000)
        context.add_init_script("if (top === self) localStorage['ludolab live verdict'] ??= false")
        yield context


@pytest.fixture
def page(browser_context):
    """A fresh tab, with nothing stored. It must raise no error, and stay offline."""
    page, faults = browser_context.new_page(), []
    own = ("http://127.0.0.1:", "blob:http://127.0.0.1:")
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield page
    if page.url.startswith(own):
        page.evaluate("() => { Storage.prototype.setItem = () => {}; localStorage.clear(); }")
    page.close()
    assert not faults


@pytest.fixture
def open_game(page, studio, folder):
    def opened(name, tab="play", url=studio[0]):
        page.goto(f"{url}/#game={name if ':' in name else f'file:{name}'}&tab={tab}")
        page.locator("#games", has_text=name.rpartition(":")[2]).wait_for()
        page.locator("#problems li").first.wait_for()
        return page

    return opened


@pytest.fixture
def save(page):
    def press_and_wait():
        page.keyboard.press("Control+s")
        page.locator("#save-state").get_by_text("Saved", exact=True).wait_for()

    return press_and_wait
