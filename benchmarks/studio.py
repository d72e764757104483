"""How quickly the studio answers, measured in the page in Chromium, on a running `ludolab studio`.

With `--tables`, only the moves and the rough verdicts of strategy games are timed.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from playwright.sync_api import Page, sync_playwright

GAMES = ("space-invaders", "frogger", "duel", "tactics")
EDITS = 10
TABLES = ("duel", "four-banners", "tactics", "tactics-fog")
MOVES, VERDICTS = 15, 2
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

VERDICT = "document.querySelector('#verdict').textContent"
HAS_ROUGH_VERDICT = f"() => /Rough verdict(?!.*out of date)/.test({VERDICT})"
HAS_REPORT = "() => document.querySelector('#evaluate .about').hidden"
HAS_SETTLED = f"() => /Rough verdict$/.test({VERDICT})"
# Clicks choices until one plays a move, and counts the milliseconds until its entry in the log is painted.
TIMED_MOVE = """async (number) => {
  const frame = () => new Promise(requestAnimationFrame);
  const pause = () => new Promise((resolve) => setTimeout(resolve, 200));
  const open = () => document.querySelectorAll(".game .open");
  const entries = () => document.querySelectorAll(".log li");
  for (; !open().length; await pause()) document.querySelector(".prompt .primary")?.click(); // Play again
  for (const before = entries().length; ; ) {
    await pause();
    const choice = open()[(7 * number) % open().length];
    const began = performance.now();
    choice.click();
    if (!choice.isConnected) continue; // it led to further choices
    while (entries().length === before) await frame();
    await frame();
    return performance.now() - began;
  }
}"""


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


def rough_verdict_seconds(page: Page) -> list[tuple[float, float]]:
    """To the rough verdict, and to its report. Each edit changes the rules, so they are compiled again."""
    page.get_by_role("tab", name="Evaluate").click()
    page.get_by_label("after every edit").check()
    page.get_by_role("tab", name="Play").click()
    times = []
    for _ in range(VERDICTS):
        page.wait_for_function(HAS_SETTLED)
        began = time.perf_counter()
        page.evaluate(TYPE, f"lose when turn == {time.time_ns() % 10**6 + 10**6}")
        page.wait_for_function(HAS_ROUGH_VERDICT)
        first = time.perf_counter() - began
        page.wait_for_function(HAS_REPORT)
        times.append((first, time.perf_counter() - began))
    page.wait_for_function(HAS_SETTLED)
    page.get_by_role("tab", name="Evaluate").click()
    page.get_by_label("after every edit").uncheck()
    page.get_by_role("tab", name="Play").click()
    return times


def measure_tables(page: Page, url: str) -> None:
    print("\ngame           training  move, ms  slowest  rough verdict, s  slowest  report, s  load")
    for game in TABLES:
        page.goto(f"{url}#game=bundled:{game}&tab=play")
        page.locator("#games", has_text=f"{game}.sgdl").wait_for()
        page.locator(".game .open").first.wait_for()
        page.get_by_label("Player 2", exact=True).select_option("random")
        page.get_by_label("Speed").select_option("4")
        page.get_by_label("The expert's training").select_option("thorough")
        for is_training in (False, True):
            if is_training:
                page.wait_for_timeout(1000)  # the last edit starts a new game
                page.get_by_role("button", name="Hint").click()
                page.get_by_text("Training a stronger expert").wait_for()
            moves = [page.evaluate(TIMED_MOVE, number) for number in range(MOVES)]
            verdicts, reports = zip(*rough_verdict_seconds(page), strict=True)
            figures = f"{statistics.median(moves):10.0f}{max(moves):9.0f}"
            figures += f"{statistics.median(verdicts):18.2f}{max(verdicts):9.2f}"
            figures += f"{statistics.median(reports):11.2f}{os.getloadavg()[0]:6.1f}"
            print(f"{game:14}{'yes' if is_training else 'no':>9}{figures}", flush=True)
        for job in page.request.get(f"{url}api/jobs").json():
            page.request.delete(f"{url}api/jobs/{job['id']}")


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
                for part in (measure_tables,) if "--tables" in sys.argv else (measure, measure_tables):
                    part(page, url)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
