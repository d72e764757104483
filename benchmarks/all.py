"""Run every benchmark with its defaults, one after another. Each says so if its peer is absent."""

import subprocess
import sys
from pathlib import Path


def main() -> None:
    failed = []
    for script in sorted(Path(__file__).parent.glob("*.py")):
        if script.name != Path(__file__).name:
            print(f"\n== {script.stem} ==", flush=True)
            if subprocess.run([sys.executable, script], check=False).returncode:
                failed.append(script.stem)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
