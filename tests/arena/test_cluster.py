"""On a real cluster of two worker processes, which start with empty kernel caches."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time

import dask
import distributed
import pytest

import ludolab
from ludolab.agents.importing import import_callable
from ludolab.arena import cluster as clusters
from ludolab.arena.episodes import AgentError
from ludolab.arena.workers import Workers
from ludolab.core.progress import Cancelled, Progress

OWN_CODE = """
    import functools

    import own_taste
    from ludolab.core.model import Header, Model, random_action
    from ludolab.core.native import entry, kernel
    from ludolab.core.player import Mind

    @functools.cache
    def favourite(count):
        return own_taste.PLACE % count

    class Agent:
        def __call__(self, state):
            return state.legal_actions()[favourite(len(state.legal_actions()))]

    @kernel
    def any_action(mind, model, state):
        return random_action(model, state, mind.seat, mind.stream)

    @entry
    def native(mind: Mind, model: Model, state: Header) -> int:
        return any_action(mind, model, state)

    def fitness(game):
        return len(game.source.rules.content) % own_taste.PLACE
    """


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cold = {"LUDOLAB_CACHE": str(tmp_path_factory.mktemp("cache"))}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, env=cold
    ) as running:
        yield running
        clusters.connect(running).close()


@pytest.fixture
def address(cluster):
    return cluster.scheduler_address


@pytest.fixture
def own_code(write, tmp_path, monkeypatch):
    """Modules from the current folder, of which the workers have no copy."""
    files = write("own_code.py", OWN_CODE), write("own_taste.py", "PLACE = 5")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    import_callable("own_code:Agent", tmp_path)
    for file in files:
        file.unlink()
    yield
    del sys.modules["own_code"], sys.modules["own_taste"]


def both_ways(address, agents):
    threaded, clustered = (
        ludolab.simulate("tic-tac-toe", agents, episodes=70, actions=True, cluster=where)
        for where in (None, address)
    )
    assert clustered.equals(threaded)
    return clustered


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_results_and_progress_equal_the_threaded_runs(cluster):
    progress = Progress()
    with distributed.Client(cluster) as client:
        assert Workers(cluster=client).width == 2
        table = ludolab.simulate("duel", episodes=500, seed=3, cluster=client, progress=progress)
    assert table.equals(ludolab.simulate("duel", episodes=500, seed=3))
    assert progress.done == 500
    with pytest.raises(ludolab.UsageError, match="closed"):
        ludolab.simulate("duel", cluster=client)


def test_own_agents_travel_with_their_modules(address, own_code):
    before = both_ways(address, ["own_code:Agent", "random"])
    sys.modules["own_taste"].PLACE = 2
    sys.modules["own_code"].favourite.cache_clear()
    assert not both_ways(address, ["own_code:Agent", "random"]).equals(before)
    both_ways(address, "own_code:native")


def test_closures_travel(address):
    offset = 3

    def agent(state, rng):
        return state.legal_actions()[(offset + rng.integers(2)) % len(state.legal_actions())]

    both_ways(address, agent)


def test_a_search_with_an_own_fitness_finds_the_same(address, own_code):
    options = {"fitness": "own_code:fitness", "agents": "random", "evaluations": 4, "count": 1, "budget": 16}
    threaded, clustered = (
        ludolab.generate_games("pig", cluster=where, **options) for where in (None, address)
    )
    assert clustered.to_json() == threaded.to_json()


def test_the_command_line_gives_the_same(address, run):
    command = ("simulate", "tic-tac-toe", "--episodes", 40, "--json")
    (_, threaded, _), (status, clustered, _) = run(*command), run(*command, "--cluster", address)
    assert (status, json.loads(clustered)) == (0, json.loads(threaded))


def test_a_game_is_built_once_a_worker(address):
    def visit(game, progress):
        game.visits = getattr(game, "visits", 0) + 1
        return os.getpid(), game.visits

    workers = Workers(cluster=address)
    seen = [one for _ in range(2) for one in workers.map(visit, [ludolab.load("pig")] * 40, Progress())]
    assert len(set(seen)) == 80


def test_failures_are_explained(address):
    lock = threading.Lock()
    with pytest.raises(AgentError, match="ZeroDivisionError"):
        ludolab.simulate("tic-tac-toe", lambda state: 1 / 0, cluster=address)
    with pytest.raises(ludolab.UsageError, match="cannot send agent 'lambda'"):
        ludolab.simulate("tic-tac-toe", lambda state: lock, cluster=address)
    with pytest.raises(ludolab.LudolabError, match="libraries that your own code imports"):
        Workers(cluster=address).map(lambda name, _: __import__(name), ["not_installed"], Progress())


def test_a_worker_with_another_ludolab_is_refused(address, monkeypatch):
    monkeypatch.setattr(clusters, "release_digest", lambda: "other")
    with pytest.raises(ludolab.LudolabError, match="another version"):
        ludolab.simulate("tic-tac-toe", cluster=address)


@pytest.mark.parametrize("how", [Cancelled, KeyboardInterrupt])
def test_stopping_reaches_the_running_tasks(address, tmp_path, how):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may have switched it off

    def endless(number, progress):
        (tmp_path / f"{number}.began").touch()
        wait_for(lambda: progress.stop.raised)
        (tmp_path / f"{number}.stopped").touch()

    def stop():
        wait_for(lambda: len(list(tmp_path.glob("*.began"))) == 2)
        progress.cancel() if how is Cancelled else os.kill(os.getpid(), signal.SIGINT)

    progress = Progress()
    threading.Thread(target=stop).start()
    with pytest.raises(how):
        Workers(cluster=address).map(endless, range(10), progress)
    wait_for(lambda: len(list(tmp_path.glob("*.stopped"))) >= 2)
    assert Workers(cluster=address).map(lambda number, _: -number, range(3), Progress()) == [0, -1, -2]
    assert len(list(tmp_path.glob("*.began"))) < 10


def test_a_worker_killed_midway_changes_nothing(address, tmp_path):
    here, moves, mark = os.getpid(), [], tmp_path / "killed"

    def agent(state, rng):
        moves.append(state.tick)
        if os.getpid() != here and len(moves) > 100 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return rng.choice(state.legal_actions())

    progress = Progress()
    table = ludolab.simulate("tic-tac-toe", agent, episodes=200, cluster=address, progress=progress)
    assert mark.exists() and progress.done == 200
    assert table.equals(ludolab.simulate("tic-tac-toe", agent, episodes=200))


def test_an_address_with_no_scheduler_is_explained(run, monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        status, _, error = run("simulate", "pig", "--cluster", f"127.0.0.1:{ours.getsockname()[1]}")
    assert status == 1 and "no Dask scheduler answers" in error
    for wrong in ("", "127.0.0.1:port"):
        status, _, error = run("simulate", "pig", "--cluster", wrong)
        assert status == 2 and "tcp://HOST:8786" in error


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """One file with a key and its self-signed certificate, which serves every role."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    path = str(tmp_path_factory.mktemp("tls") / "all.pem")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost"
    subprocess.run([*request.split(), "-keyout", path, "-out", path], check=True, capture_output=True)
    return path


@pytest.fixture
def tls_cluster(certificate):
    roles = {f"tls_{role}_cert": certificate for role in ("client", "scheduler", "worker")}
    security = distributed.Security(tls_ca_file=certificate, **roles)
    with distributed.LocalCluster(
        n_workers=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        security=security,
        protocol="tls",
        processes=False,
    ) as running:
        assert running.scheduler_address.startswith("tls://")
        yield running
        clusters.connect(running).close()


def test_a_cluster_objects_tls_settings_are_used(tls_cluster):
    both_ways(tls_cluster, "random")


def test_a_tls_address_takes_its_certificates_from_dasks_configuration(tls_cluster, certificate, run):
    command = "simulate", "tic-tac-toe", "--cluster", tls_cluster.scheduler_address
    for file, expected in ((None, 1), ("absent.pem", 1), (certificate, 0)):
        with dask.config.set({f"distributed.comm.tls.{key}": file for key in ("ca-file", "client.cert")}):
            status, _, error = run(*command)
        assert (status, "TLS__CLIENT__CERT" in error) == (expected, bool(expected))
