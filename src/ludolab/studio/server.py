"""Starts the studio on a port of this machine, and opens a browser on it."""

import contextlib
import importlib.util
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

from ludolab.core.diagnostics import LudolabError, UsageError
from ludolab.core.source import Source
from ludolab.studio.drafts import Draft
from ludolab.studio.folder import Folder

HOST = "127.0.0.1"
USUAL_PORT = 8642  # a browser keeps unsaved edits for each port apart, so the same one is tried first
_LIBRARIES = ("fastapi", "rocher", "uvicorn")


def serve(
    root: Path,
    source: Source | None = None,
    seed: int | None = None,
    *,
    port: int | None,
    browser: bool,
    announce: Callable[[str], None],
) -> None:
    """Run the studio on a folder until Ctrl-C, opening at a game if one is given. `announce` gets its URL."""
    if missing := [name for name in _LIBRARIES if not importlib.util.find_spec(name)]:
        raise LudolabError(f"the studio needs {', '.join(missing)}. Run: pip install 'ludolab[studio]'")
    import uvicorn

    from ludolab.studio.account_guard import protocol_for
    from ludolab.studio.app import create_app

    folder = Folder(root)
    given, game = _first_game(folder, source) if source else (None, None)
    place = {name: value for name, value in {"game": game, "seed": seed}.items() if value is not None}
    with _listen(port) as listener, contextlib.suppress(KeyboardInterrupt):
        config = uvicorn.Config(
            create_app(folder, given),
            http=protocol_for(listener),
            log_level="warning",
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=1,
        )
        url = f"http://{HOST}:{listener.getsockname()[1]}/{'#' * bool(place)}{urlencode(place, safe=':')}"
        announce(url)
        if browser:  # in a thread, since a browser for terminals does not return
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        uvicorn.Server(config).run([listener])


def _first_game(folder: Folder, source: Source) -> tuple[Draft | None, str]:
    """A game opens as its file, unless it is bundled or options have changed it. Then it opens as a copy."""
    copy, path = Draft.copy_of(source), Path(source.rules.file)
    with contextlib.suppress(LudolabError):
        if (
            path.parent.resolve() == folder.root
            and Draft.copy_of(folder.source(folder.read(path.name))) == copy
        ):
            return None, f"file:{path.name}"
    return copy, f"given:{copy.files[0].name}"


def _listen(port: int | None) -> socket.socket:
    """Listen before the server runs, so that the address is known and early requests wait."""
    try:
        listener = socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise UsageError(
            f"cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each frame waits 40 ms for an ACK
    return listener
