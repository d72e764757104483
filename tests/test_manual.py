import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_python_guides_examples_run():
    names = {}
    for example in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL
    ):
        exec(example, names)
    assert (names["state"].tick, len(names["episodes"])) == (1, 50)


def test_the_card_tutorial_finds_the_broken_card_and_mends_it(tmp_path, monkeypatch, run):
    page = (ROOT / "docs/card-tutorial.md").read_text(encoding="utf-8")
    shutil.copytree(ROOT / "examples/card-tutorial", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    sheet, most_worth = Path("cards.csv"), []
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        if language in ("csv", "sgdl"):
            assert text == next(tmp_path.glob(f"*.{language}")).read_text(encoding="utf-8")
        elif language == "text":
            cards = sheet.read_text()
            sheet.write_text(cards.replace("Grow 2", "Grows 2"))
            assert text in run("check", "clash.sgdl")[1]
            sheet.write_text(cards)
        elif language == "bash":
            _, *arguments = shlex.split(text)
            quick = ["--effort", "quick", "--workers", 1] * (arguments[0] == "evaluate")
            status, printed, _ = run(*arguments, *quick)
            assert status == 0
            most_worth += re.findall(r"If it is barred.*\n(\w+)", printed)
    assert [card == "Sapling" for card in most_worth] == [True, False]
