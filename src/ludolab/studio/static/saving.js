// Saving, and the questions that it may have to ask.

import { ask, diffListing, make, tell } from "./dom.js";
import { stem } from "./draft.js";
import { post } from "./server.js";

// Resolves to whether the game was saved.
export async function save(draft, files = structuredClone(draft.files)) {
  const key = draft.key;
  try {
    // A file that was not edited here is left to whoever edits it elsewhere.
    await post(
      "save",
      files.filter((file) => file.text !== file.saved),
    );
  } catch (error) {
    if (error.status === 409) return settle(draft, files, error.files);
    await tell("Nothing was saved", error);
    return false;
  }
  if (key === draft.key) draft.markSaved(files);
  return true;
}

export async function saveAs(draft) {
  const name = make("input", { value: `${stem(draft.rules.name)}-2`, required: true, autofocus: true });
  if ((await ask("Save under a new name", [make("label", {}, "Name", name)], ["Save", "Cancel"])) !== "Save")
    return false;
  const base = name.value.trim().replace(/\.(txt|[sv]gdl)$/i, "");
  const named = (index) =>
    index ? `${base}_lvl${index - 1}.txt` : `${base}.${draft.language === "sgdl" ? "sgdl" : "txt"}`;
  return save(
    draft,
    draft.files.map(({ text }, index) => ({ name: named(index), text, saved: null })),
  );
}

async function settle(draft, files, onDisk) {
  const body = [
    make("p", {}, "Nothing was saved. Overwriting would remove the lines marked − and add those marked +."),
    ...onDisk.flatMap((file) => [make("h3", {}, file.name), diffListing(file.diff)]),
  ];
  const choice = await ask("The file on disk is not the one you started from", body, [
    "Save as…",
    "Overwrite",
    "Cancel",
  ]);
  if (choice === "Save as…") return saveAs(draft);
  if (choice !== "Overwrite") return false;
  return save(
    draft,
    files.map((file) => ({ ...file, saved: (onDisk.find((one) => one.name === file.name) ?? file).saved })),
  );
}

// Resolves to whether the edits were dropped.
export async function discard(draft) {
  const warning = make("p", {}, `Your unsaved edits to ${draft.rules.name} and its levels will be lost.`);
  if ((await ask("Discard your edits?", [warning], ["Keep them", "Discard"])) !== "Discard") return false;
  draft.forget(draft.key);
  return true;
}
