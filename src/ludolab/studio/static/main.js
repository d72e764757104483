// Puts the studio together: the masthead, the tabs, and the game that the address names.

import { get } from "./api.js";
import { Balance } from "./balance.js";
import { address, setText, tell } from "./dom.js";
import { baseName, Draft } from "./draft.js";
import { Editor, loadMonaco } from "./editor.js";
import { Evaluate } from "./evaluate.js";
import { Generate } from "./generate.js";
import { JobTab } from "./job-tab.js";
import { chooseGame } from "./open-dialog.js";
import { Paint } from "./paint.js";
import { Parameters } from "./parameters.js";
import { Play } from "./play.js";
import { watchRunningJobs } from "./running-jobs.js";
import { discard, save, saveAs } from "./saving.js";
import { openAsking } from "./sheet-questions.js";

const byId = (id) => document.getElementById(id);
const tabs = [...byId("tabs").children];
const panelOf = (tab) => tab.getAttribute("aria-controls");
const narrow = matchMedia("(max-width: 900px)"); // in a narrow window the rules are a tab of their own

const [{ root }] = await Promise.all([get("folder"), loadMonaco()]);
const draft = new Draft(root);
const editor = new Editor(draft, showRules);
const tools = {
  play: new Play(draft, editor),
  paint: new Paint(draft),
  parameters: new Parameters(draft),
  evaluate: new Evaluate(draft, showTab, visit),
  metagame: new JobTab("metagame", draft),
  balance: new Balance(draft),
  generate: new Generate(draft, showTab),
};

function showTab(wanted) {
  const id = Object.hasOwn(tools, wanted) || (wanted === "rules" && narrow.matches) ? wanted : "play";
  for (const tab of tabs) {
    const isShown = panelOf(tab) === id;
    Object.assign(tab, { ariaSelected: isShown, tabIndex: isShown ? 0 : -1 });
    byId(panelOf(tab)).classList.toggle("shown", isShown);
  }
  address.set("tab", id);
  tools[id]?.show();
}

function showRules() {
  byId("hide-rules").control.checked = false;
  if (narrow.matches) showTab("rules");
}

// Goes to what a finding concerns.
function visit({ line, level, cell, parameter }) {
  if (line) return editor.goTo(draft.rules.name, line);
  showTab(parameter ? "parameters" : "paint");
  if (level !== null) draft.chooseLevel(level);
  if (cell !== null) tools.paint.goTo(cell);
  if (parameter) tools.parameters.goTo(parameter);
}

function stepThroughTabs(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step) return;
  const visible = tabs.filter((tab) => tab.offsetParent);
  const next = visible.at((visible.indexOf(event.target) + step) % visible.length);
  next.focus();
  next.click();
}

function showState() {
  const name = baseName(draft.rules.name);
  const unsaved = draft.rules.saved === null ? "Not saved yet" : "Unsaved edits";
  document.title = `${name} · ludolab studio`;
  byId("games").textContent = name;
  byId("save-state").textContent = !draft.isStored
    ? "Too large for the browser to keep: save now"
    : draft.isUnsaved
      ? unsaved
      : "Saved";
  const missing = draft.rules.isMissing ? [draft.rules] : draft.missingFiles;
  const names = missing.map((file) => file.name).join(", ");
  const advice = "Save writes the whole game again. Discard keeps only what is on disk.";
  setText(byId("missing"), names && `Moved or deleted on disk: ${names}. ${advice}`);
  byId("save").disabled = !draft.isUnsaved;
  byId("save-as").disabled = false;
  byId("discard").hidden = !draft.hasEdits;
}

// Opens a game. With no key, or if that fails, it asks the user for one.
async function open(key) {
  try {
    key ||= await chooseGame(draft);
    if (!key) return;
    if (!(await openAsking(draft, key))) return open();
    byId("workspace").hidden = false;
    showTab(address.get("tab"));
  } catch (error) {
    await tell("This game cannot be opened", error);
    if (key) await open();
  }
}

for (const tab of tabs) tab.onclick = () => showTab(panelOf(tab));
byId("tabs").onkeydown = stepThroughTabs;
byId("games").onclick = () => open();
byId("save").onclick = () => save(draft);
byId("save-as").onclick = () => saveAs(draft);
byId("discard").onclick = async () => (await discard(draft)) && open(draft.key.startsWith("new:") || draft.rules.isMissing ? null : draft.key);
narrow.onchange = () => draft.key && showTab(address.get("tab"));
for (const event of ["open", "rekey"]) draft.on(event, () => address.set("game", draft.key));
draft.on("change", showState);
draft.on("status", showState);
addEventListener("hashchange", () => open(address.get("game")));
addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (!draft.key || byId("dialog").open) return;
  // A box reports what was typed in it only when it loses the focus.
  if (event.target.matches("#paint input")) (event.target.blur(), event.target.focus());
  (event.shiftKey ? saveAs : save)(draft);
});
watchRunningJobs(byId("jobs"));
open(address.get("game"));
