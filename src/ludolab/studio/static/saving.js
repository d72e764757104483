// Saving, and the questions that it may have to ask.

import { post } from "./api.js";
import { ask, diffListing, make, tell } from "./dom.js";
import { levelNumber, stem } from "./draft.js";

// Saves the whole game, under its own name or as `newName`.
export async function save(draft, newName = null) {
  const key = draft.key;
  try {
    await draft.writeTypedValues();
    if (key !== draft.key) return;
    const files = new Map(draft.files.map((file, index) => [file.name, toWrite(file, index, newName, draft.language)]));
    const [rules] = files.values();
    if (!(await mayReplaceEdits(draft, rules.name))) return;
    const origins = Object.fromEntries([...files].map(([old, { name }]) => [name, old]));
    const request = { files: [...files.values()], removed: [...draft.removed], origins, accepted: {} };
    let answer;
    while ((answer = await write(request)).conflicts) {
      const choice = await askAboutConflicts(answer.conflicts, rules.saved === null);
      if (choice === "Save as…") return saveAs(draft);
      if (choice !== "Overwrite") return;
      for (const { name, old } of answer.conflicts) request.accepted[name] = old;
    }
    if (key !== draft.key) return;
    // In another folder, the rules name their sheets by other paths.
    if (draft.rules.text === rules.text) draft.edit(draft.rules.name, answer.rules);
    rules.text = answer.rules;
    draft.markSaved(files, request.removed);
  } catch (error) {
    await tell("Nothing was saved", error);
  }
}

export async function saveAs(draft) {
  const name = make("input", { value: `${stem(draft.rules.name)}-2`, required: true, autofocus: true });
  if ((await ask("Save under a new name", [make("label", {}, "Name", name)], ["Save", "Cancel"])) !== "Save") return;
  await save(draft, name.value.trim().replace(/^(\.\/)+|\.(txt|[sv]gdl)$/gi, ""));
}

export async function discard(draft) {
  const warning = make("p", {}, `Your unsaved edits to ${draft.rules.name} and its levels will be lost.`);
  if ((await ask("Discard your edits?", [warning], ["Keep them", "Discard"])) !== "Discard") return false;
  draft.forget(draft.key);
  return true;
}

function toWrite({ name, text, saved }, index, newName, language) {
  if (newName === null) return { name, text, saved };
  const ending = index ? `_lvl${levelNumber(name)}.txt` : language === "sgdl" ? ".sgdl" : ".txt";
  return { name: newName + ending, text, saved: null };
}

// Resolves to the `rules` as they were written, or else to the `conflicts` that the user must agree to first.
async function write(request) {
  try {
    return { rules: await post("save", request) };
  } catch (error) {
    if (error.status === 409) return { conflicts: error.changes };
    throw error;
  }
}

// The server cannot see that another game of this name has unsaved edits, since they are in the browser.
async function mayReplaceEdits(draft, name) {
  const key = `file:${name}`;
  if (key === draft.key || !draft.stored(key)) return true;
  const warning = make("p", {}, `If you save this game as ${name}, the unsaved edits to that game will be lost.`);
  return (await ask(`${name} has unsaved edits`, [warning], ["Cancel", "Replace them"])) === "Replace them";
}

function askAboutConflicts(conflicts, isNewName) {
  const deleted = conflicts.filter((change) => change.new === null).map((change) => change.name);
  const body = [
    make("p", {}, "Nothing was saved. Overwriting would remove the lines marked − and add those marked +."),
    make("p", { className: "notice" }, deleted.length ? `${deleted.join(", ")} would be deleted.` : ""),
    ...conflicts.flatMap((change) => [make("h3", {}, change.name), diffListing(change.diff)]),
  ];
  const title = isNewName ? "There is already a game of this name" : "A file has changed on disk";
  return ask(title, body, ["Save as…", "Overwrite", "Cancel"]);
}
