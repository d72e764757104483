"""Spreadsheets: whole commands on large rosters, and how quickly the worst sheets are refused.

python benchmarks/sheets.py [SHEET...]

Each command runs in a process of its own, with kernels already compiled. Any sheets given are balanced too.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

Rows = list[list[Any]]

DAMAGE_TYPES, ARMOUR_TYPES = ("Slash", "Pierce", "Siege", "Magic"), ("Light", "Heavy", "Structure")
CHART = [["", *ARMOUR_TYPES], ["Slash", 1.25, 0.75, 0.5], ["Pierce", 1.5, 1, 0.5], ["Siege", 0.5, 1, 2]]
CHART.append(["Magic", 1, 1.5, 0.5])


def army(count: int) -> Rows:
    """Random units, priced roughly by their health and damage."""
    draw = random.Random(count)
    rows: Rows = [["Unit", "Cost", "HP", "Attack", "Armour", "Range", "Speed", "Splash", "Cooldown"]]
    rows[0] += ["Damage Type", "Armour Type"]
    for number in range(count):
        health, attack, cooldown = (
            draw.randrange(40, 300, 5),
            draw.randint(6, 30),
            draw.choice((1, 1.2, 2, 4)),
        )
        cost = 10 * round((health * attack / cooldown) ** 0.5 * draw.uniform(0.25, 0.45))
        others = draw.randint(0, 4), draw.choice((1, 1, 5, 8)), draw.randint(2, 7), draw.choice((0, 0, 0, 1))
        types = draw.choice(DAMAGE_TYPES), draw.choice(ARMOUR_TYPES)
        rows.append([f"Unit {number}", cost, health, attack, *others, cooldown, *types])
    return rows


def saved(path: Path, rows: Rows, chart: bool = False) -> Path:
    if path.suffix == ".csv":
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        return path
    import openpyxl

    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for row in CHART if chart and book.create_sheet("Chart") else ():
        book["Chart"].append(row)
    book.save(path)
    return path


def jobs(folder: Path) -> Iterator[tuple[str, list[Any]]]:
    def out(name: object) -> list[Any]:
        return ["--out", folder / f"out-{name}"]

    for number, given in enumerate(sys.argv[1:]):
        yield f"balance {Path(given).name}", ["balance", given, *out(f"given-{number}")]
    for command, count in (("balance", 15), ("metagame", 200), ("check", 1000)):
        sheet = saved(folder / f"army-{count}.xlsx", army(count), chart=True)
        yield f"{command}, {count:,} units", [command, sheet, *out(count) * (command != "check")]

    head, pair = ["Name", "HP", "Damage"], [["A", 9, -4], ["B", 6, 2]]
    wide = [head + [f"Stat {n}" for n in range(196)]]
    wide += [[f"U{row}", *(1 + row * n % 97 for n in range(1, 199))] for row in range(1000)]
    worst = {
        "200,000 cells with no rule, .csv": saved(folder / "wide.csv", wide),
        "200,000 cells with no rule, .xlsx": saved(folder / "wide.xlsx", wide),
        "9,999 rows": saved(folder / "long.csv", army(9999)),
        "a mistake in each of 1,000 rows": saved(
            folder / "bad.csv", [head, *([n, "4/5", -1] for n in map("U{}".format, range(1000)))]
        ),
        "a formula that would take hours": saved(
            folder / "slow.xlsx", [head, ["A", 9, "=SUMPRODUCT(E:XFD*E:XFD)"]]
        ),
        "a formula that would take gigabytes": saved(
            folder / "big.xlsx", [head, ["A", 9, "=SUM(SEQUENCE(9000,9000))"]]
        ),
        "8 MB of commas": saved(folder / "commas.csv", [head, *pair, *[[""] * 800] * 10_000, ["C"]]),
    }
    yield from ((f"refuse {name}", ["metagame", path]) for name, path in worst.items())


def measured(arguments: list[Any]) -> list[str]:
    began = time.perf_counter()
    command = [sys.executable, "-c", "from ludolab.cli import main; main()", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began, used.ru_utime + used.ru_stime
    return [
        *(f"{one:.2f}" for one in seconds),
        f"{used.ru_maxrss / 1024:.0f}",
        str(os.waitstatus_to_exitcode(status)),
    ]


def prepared(folder: str) -> list[tuple[str, list[Any]]]:
    return list(jobs(Path(folder)))


def main() -> None:
    # A command's peak memory starts from that of its parent, so this process must stay small until the end.
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1) as pool:
            every = pool.submit(prepared, folder).result()
        rows = [[name, *measured(arguments)] for name, arguments in every]
    from ludolab.report.text import text_table

    print(text_table(["Job", "Seconds", "CPU seconds", "MB", "Exit status"], rows))


if __name__ == "__main__":
    main()
