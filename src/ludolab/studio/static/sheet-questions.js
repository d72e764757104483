// The dialog that asks how to read a sheet. The questions are those that the command line prints.

import { ask, fill, make } from "./dom.js";

const GO_ON = "Go on";
const MOST_SHOWN = 6; // of the mistakes that have the same answers

// Opens a game. Resolves to false if it is a sheet with questions, and the user leaves them unanswered.
export async function openAsking(draft, key) {
  for (const answers = []; ; ) {
    try {
      await draft.open(key, answers.length ? { answers: JSON.stringify(answers) } : {});
      return true;
    } catch (error) {
      if (!error.questions) throw error;
      const chosen = await askAbout(key.replace(/^\w+:/, ""), error.questions);
      if (!chosen) return false;
      answers.push(...chosen);
    }
  }
}

// Resolves to the options that the user chose, or to null.
async function askAbout(name, questions) {
  const groups = new Map();
  for (const question of questions) {
    const key = JSON.stringify(question.answers);
    groups.set(key, [...(groups.get(key) ?? []), question]);
  }
  const fields = [...groups.values()].map(field);
  const canGoOn = questions.every(({ answers }) => answers.length);
  const advice = canGoOn ? "Check each answer, since it may change the result." : "Mend the sheet, and open it again.";
  const body = [make("p", {}, advice), ...fields.map(({ element }) => element)];
  if ((await ask(`How should ${name} be read?`, body, canGoOn ? [GO_ON, "Cancel"] : ["Close"])) !== GO_ON) return null;
  return fields.map(({ chosen }) => chosen());
}

function field(questions) {
  const [{ answers, open }] = questions;
  const sentence = ({ message }) => make("span", {}, `${message[0].toUpperCase()}${message.slice(1)}`);
  const rest = questions.length - MOST_SHOWN;
  const lines = [...questions.slice(0, MOST_SHOWN).map(sentence), ...(rest > 0 ? [`and ${rest} more`] : [])];
  const options = [...(open ? [["", "Choose…"]] : []), ...answers.map(({ label }, index) => [index, label])];
  const select = fill(make("select", { required: true }), options, options[0]?.[0]);
  return {
    element: make("label", { className: "question" }, ...lines, ...(answers.length ? [select] : [])),
    chosen: () => answers[select.value].option,
  };
}
