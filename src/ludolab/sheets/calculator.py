"""Reading a workbook and working out formulas, with IronCalc.

`tabs.py` runs this file as a program of its own, with limits on time and memory: a small workbook can hold a
formula that would take hours or gigabytes, and the engine cannot be interrupted. So it imports nothing of
ludolab, and starts quickly.
"""

import gc
import marshal
import os
import re
import sys
from collections import defaultdict
from itertools import starmap
from typing import Any

import ironcalc

_MOST_BYTES = 260 * 2**20
_SECONDS = 0.5  # of processor time, for loading and again for calculating
_VOLATILE = re.compile(r"\b(RAND|RANDBETWEEN|RANDARRAY|NOW|TODAY)\(")
_DATE_FORMAT = re.compile(r'"[^"]*"|\[[^]]*]|\\.|([dy]|h:m)', re.IGNORECASE)


def _limit(seconds: float) -> None:
    if sys.platform == "linux":
        import resource
        import signal

        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _from_cells(cells: list[tuple[int, int, Any]]) -> ironcalc.Model:
    model = ironcalc.create("sheet")
    for row, column, content in cells:
        if not isinstance(content, str):
            model.update_cell_with_number(0, row, column, content)
        elif content.startswith("="):
            model.set_user_input(0, row, column, content)
        else:
            model.update_cell_with_text(0, row, column, content)
    return model


def _described(model: ironcalc.Model, most_cells: int) -> dict[str, Any]:
    """The workbook as it was saved. A cell is (row, column, value, formula, is a percentage)."""
    rows: dict[tuple[int, int], list[tuple[Any, ...]]] = defaultdict(list)  # by tab and row
    count, struck, computed = 0, [], []
    places = sorted(model.get_all_cells())
    values, formulas = starmap(model.get_cell_value, places), starmap(model.get_cell_formula, places)
    for place, value, formula in zip(places, values, formulas, strict=True):
        percent = False
        # Formats are slow to look up, and these numbers are neither percentages nor dates.
        is_plain = isinstance(value, float) and 10 < value < 10_000
        if formula or (isinstance(value, float) and not is_plain):
            shown = model.get_formatted_cell_value(*place)
            percent = "%" in shown
            if not formula and not shown.replace(".", "", 1).isdigit():
                style = model.get_cell_style(*place)["num_fmt"]
                value = f"the date {shown}" if any(_DATE_FORMAT.findall(style)) else value
                percent = "%" in re.sub(r'"[^"]*"|\\.', "", style)
        elif isinstance(value, str):
            value = value.strip() or None
            if value and place[2] <= 4 and model.get_cell_style(*place)["font"].get("strike"):
                struck.append(place)
        if value is not None or formula:
            rows[place[:2]].append((place[1], place[2], value, formula, percent))
            count += 1
        if formula and not _VOLATILE.search(formula):
            computed.append(place)
        if count > most_cells:
            break
    tabs = model.get_worksheets_properties()
    return {
        "rows": dict(rows),
        "count": count,
        "formulas": computed,
        "tabs": [(tab["name"], tab["state"] == "visible") for tab in tabs],
        "hidden": [row for row in rows if model.is_row_hidden(*row)],
        "struck": struck,
        "merged": [(tab, merged) for tab in range(len(tabs)) for merged in model.get_merged_cells(tab)],
        "names": {one["name"]: one["formula"] for one in model.get_defined_name_list()},
    }


def result(model: ironcalc.Model, place: tuple[int, int, int]) -> Any:
    """A formula's value after `evaluate`, or None if it is an error."""
    return (
        None if model.get_cell_type(*place) == ironcalc.CellType.ErrorValue else model.get_cell_value(*place)
    )


def main() -> None:
    """Writes two records: the workbook as it was saved and then, if that can be done, its results."""
    gc.disable()  # there is no garbage to find, only many cells
    given, most_cells = marshal.load(sys.stdin.buffer)
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # the engine prints remarks of its own
    _limit(_SECONDS)
    try:
        model = ironcalc.load_from_xlsx(given) if isinstance(given, str) else _from_cells(given)
    except ironcalc.WorkbookError as error:
        sys.exit(str(error))
    _limit(10 * _SECONDS)  # what follows takes time in proportion to the cells
    book = _described(model, most_cells)
    formulas = book["formulas"]
    marshal.dump(marshal.dumps(book, 2), output)  # version 2 does not look for repeats, and is quicker
    output.flush()
    if formulas and book["count"] <= most_cells:
        _limit(_SECONDS)
        model.evaluate()
        marshal.dump(({place: result(model, place) for place in formulas}, model.to_bytes()), output)
    output.close()
    os._exit(0)  # freeing every cell first would only keep the caller waiting


if __name__ == "__main__":
    main()
