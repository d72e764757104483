import builtins
import io
import os

from ludolab.core.progress import worker_count


def test_the_default_workers_honour_a_containers_cpu_quota(monkeypatch):
    quota, real_open, exists = "/sys/fs/cgroup/cpu.max", open, os.path.exists

    def fake_open(path, *arguments, **options):
        return io.StringIO("250000 100000\n") if path == quota else real_open(path, *arguments, **options)

    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(64)), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda path: path == quota or exists(path))
    monkeypatch.setattr(builtins, "open", fake_open)
    assert (worker_count(None), worker_count(8)) == (3, 8)
