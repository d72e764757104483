import subprocess
import sys


def test_every_recorded_episode_of_gvgai_is_matched_on_every_tick(shared):
    done = subprocess.run([sys.executable, shared / "vgdl" / "conform.py"], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["229/229 games exact (1221/1221 traces)"], done.stderr
