import os
import random
import subprocess
import sys

import pytest

CALLER = """
from ludolab.callee import bonus
from ludolab.core.native import entry, routine

@entry
def of_number(number: int) -> int:
    return number + bonus()

@routine
def of_array(numbers):
    return numbers[0] + bonus()
"""
CALLEE = """
from ludolab.core.native import kernel

@kernel
def bonus():
    return {}
"""
PROGRAM = """
import ludolab, numpy
ludolab.__path__.append(".")
from ludolab.caller import of_array, of_number
{before}
print(of_number(100), of_array(numpy.array([200])), of_array(numpy.array([0.5])))
"""
ANSWER = "101 201 1.5"

# Permissions do not bind the superuser, so the program refuses its own writes, as a read-only disk would.
READ_ONLY = """
import errno, os, sys
def refuse(event, arguments):
    writes = event in ("os.mkdir", "os.utime", "os.rename", "os.remove")
    if writes or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        raise OSError(errno.EROFS, "Read-only file system")
sys.addaudithook(refuse)
import numba.core.compiler
numba.core.compiler.compile_extra = None  # so that compiling would fail
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    return tmp_path


def start(folder, before="", cache="cache", **variables):
    environment = {**os.environ, "LUDOLAB_CACHE": str(folder / cache), **variables}
    command, pipe = [sys.executable, "-B", "-c", PROGRAM.format(before=before)], subprocess.PIPE
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=pipe, stderr=pipe, text=True)


def finish(process):
    """What the process answered, and its messages."""
    answer, messages = process.communicate()
    assert process.returncode == 0, messages
    return answer.strip(), messages


def run(folder, before="", **options):
    """What a new process answers, and whether it had to compile."""
    answer, messages = finish(start(folder, before, **options))
    return answer, "compiling" in messages


def stored(folder):
    return sorted((folder / "cache").glob("kernels/*/*"))


def test_code_is_reused_until_a_module_that_it_calls_changes(folder):
    assert run(folder) == (ANSWER, True)
    assert run(folder) == (ANSWER, False)
    (folder / "callee.py").write_text(CALLEE.format(22))
    assert run(folder) == ("122 222 22.5", True)


def test_old_code_is_not_stored_for_a_source_that_was_upgraded_while_the_process_ran(folder):
    upgrade = f"import pathlib; pathlib.Path('callee.py').write_text({CALLEE.format(22)!r})"
    assert run(folder, upgrade)[0] == ANSWER
    assert run(folder)[0] == "122 222 22.5"


def test_damaged_files_are_compiled_again_and_replaced(folder):
    def flip_a_bit(content):
        place = random.Random(0).randrange(len(content))
        return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]

    run(folder)
    damages = [lambda content: b"", lambda content: content[: len(content) // 2], flip_a_bit]
    for file, damage in zip(stored(folder), damages, strict=True):
        file.write_bytes(damage(file.read_bytes()))
    damaged = [file.read_bytes() for file in stored(folder)]
    assert run(folder) == (ANSWER, True)
    assert not set(damaged) & {file.read_bytes() for file in stored(folder)}
    assert run(folder) == (ANSWER, False)


def test_the_code_of_another_function_is_not_accepted(folder):
    run(folder)
    first, second, _ = stored(folder)
    second.write_bytes(first.read_bytes())
    assert run(folder) == (ANSWER, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_failed_write_is_reported_once_and_leaves_no_file(folder):
    answer, messages = finish(start(folder, FULL_DISK))
    assert (answer, messages.count("set LUDOLAB_CACHE"), stored(folder)) == (ANSWER, 1, [])


def test_code_runs_where_the_cache_folder_cannot_be_made(folder):
    assert run(folder, cache="caller.py/cache")[0] == ANSWER


def test_processes_may_start_cold_together_and_the_result_loads_read_only(folder):
    processes = [start(folder) for _ in range(3)]
    assert [finish(process)[0] for process in processes] == [ANSWER] * 3
    assert finish(start(folder, READ_ONLY)) == (ANSWER, "")


def test_each_kind_of_cpu_has_its_own_folder(folder):
    run(folder)
    assert run(folder, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="") == (ANSWER, True)
    assert len({file.parent for file in stored(folder)}) == 2


def test_folders_are_pruned_when_unused_for_a_month(folder):
    run(folder)
    used, unused = stored(folder)[0].parent, folder / f"cache/kernels/old-cpu-{'0f' * 10}"
    foreign = folder / "cache/kernels/python3"
    for old in (unused, foreign):
        old.mkdir()
        os.utime(old, (0, 0))
    aged = used.stat().st_mtime - 20 * 24 * 3600
    os.utime(used, (aged, aged))
    assert run(folder) == (ANSWER, False)
    assert not unused.exists()
    assert foreign.exists()
    assert used.stat().st_mtime > aged + 1
