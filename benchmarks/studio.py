"""How quickly the studio answers, measured in the page in Chromium, on a running `ludolab studio`."""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from playwright.sync_api import Page, sync_playwright

GAMES = ("space-invaders", "frogger", "duel", "tactics")
EDITS = 10
PLAY_SECONDS = 4
COMPILE_MILLISECONDS = 600_000

# Replaces the empty last line of the rules.
TYPE = """(text) => {
  const model = monaco.editor.getEditors()[0].getModel();
  const line = model.getLineCount();
  model.applyEdits([{ range: new monaco.Range(line, 1, line, model.getLineMaxColumn(line)), text }]);
}"""
# Types, and counts the milliseconds until a new list of problems is about to be painted.
TIMED_TYPE = f"""(text) => new Promise((resolve) => {{
  const began = performance.now();
  const painted = () => requestAnimationFrame(() => resolve(performance.now() - began));
  const watcher = new MutationObserver(() => (watcher.disconnect(), painted()));
  watcher.observe(document.querySelector("#problems"), {{ childList: true }});
  ({TYPE})(text);
}})"""
HAS_VERDICT = "() => /skill(?!.*out of date)/.test(document.querySelector('#verdict').textContent)"


def diagnostic_milliseconds(page: Page) -> list[float]:
    times = []
    for number in range(EDITS):  # a new word each time, so that no cache answers
        times.append(page.evaluate(TIMED_TYPE, f"mistake {number}"))
        page.evaluate(TIMED_TYPE, "")
    return times


def verdict_seconds(page: Page) -> float:
    """From an edit to a verdict on the edited game."""
    page.get_by_role("tab", name="Evaluate").click()
    page.get_by_label("after every edit").check()
    page.wait_for_function(HAS_VERDICT)
    began = time.perf_counter()
    page.evaluate(TYPE, "# edited")
    page.wait_for_function(HAS_VERDICT)
    seconds = time.perf_counter() - began
    page.get_by_label("after every edit").uncheck()
    return seconds


def frames_a_second(page: Page) -> float:
    """While an evolution keeps every core busy."""
    page.get_by_role("tab", name="Generate").click()
    page.get_by_role("combobox", name="What").select_option("evolve")
    page.get_by_role("button", name="Generate").click()
    page.locator("#generate progress[value]").wait_for()
    page.get_by_role("tab", name="Play").click()
    page.get_by_text("press a key to start").wait_for()
    page.get_by_role("button", name="Play", exact=True).click()
    clock = "[document.querySelector('[name=tick]').valueAsNumber, performance.now() / 1000]"
    page.wait_for_function(f"() => {clock}[0] > 0")
    first, began = page.evaluate(clock)
    page.wait_for_timeout(PLAY_SECONDS * 1000)
    last, ended = page.evaluate(clock)
    page.get_by_role("tab", name="Generate").click()
    page.get_by_role("button", name="Cancel").click()
    return (last - first) / (ended - began)


def measure(page: Page, url: str) -> None:
    print(f"{'game':16}{'diagnostics, ms':>18}{'slowest':>9}{'first verdict, s':>18}{'frames a second':>17}")
    for game in GAMES:
        page.goto(f"{url}#game=bundled:{game}&tab=play")
        page.locator("#games", has_text=game).wait_for()
        page.locator(".prompt *").first.wait_for()
        times, seconds = diagnostic_milliseconds(page), verdict_seconds(page)
        is_arcade = page.locator("#games").inner_text().endswith(".txt")
        rate = f"{frames_a_second(page):.1f}" if is_arcade else "-"
        print(f"{game:16}{statistics.median(times):18.0f}{max(times):9.0f}{seconds:18.2f}{rate:>17}")


def main() -> None:
    if not (chromium := shutil.which("chromium")):
        sys.exit("This benchmark needs Chromium.")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        command = [sys.executable, "-m", "ludolab", "studio", folder, "--port", "0", "--no-browser", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = json.loads("".join(server.stdout.readline() for _ in range(3)))["url"]
                page = driver.chromium.launch(executable_path=chromium).new_page()
                page.set_default_timeout(COMPILE_MILLISECONDS)
                page.add_init_script("if (top === self) localStorage.setItem('ludolab live verdict', false)")
                measure(page, url)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
