// The text editor (Monaco), its file tabs, and the checker's messages.

import { get } from "./api.js";
import { button, make, sign } from "./dom.js";
import { baseName, levelNumber } from "./draft.js";
import { registerLanguages } from "./highlighting.js";
import { OwnMap } from "./level-text.js";

const OPTIONS = {
  theme: "ludolab",
  model: null,
  ariaLabel: "Editor. Escape leaves it.",
  automaticLayout: true,
  fontFamily: getComputedStyle(document.body).getPropertyValue("--mono"),
  fontSize: 13,
  lineHeight: 20,
  lineNumbersMinChars: 3,
  padding: { top: 8 },
  minimap: { enabled: false },
  stickyScroll: { enabled: false },
  colorDecorators: false,
  fixedOverflowWidgets: true,
  folding: false,
  links: false,
  occurrencesHighlight: "off",
  quickSuggestions: false,
  scrollbar: { verticalScrollbarSize: 10, horizontalScrollbarSize: 10 },
  scrollBeyondLastLine: false,
  wordBasedSuggestions: "off",
  wrappingIndent: "indent",
};

export async function loadMonaco() {
  require.config({ paths: { vs: "/vs" } });
  const [words] = await Promise.all([
    get("words"),
    new Promise((resolve, reject) => require(["vs/editor/editor.main"], resolve, reject)),
  ]);
  registerLanguages(monaco, words);
}

export class Editor {
  models = new Map(); // by file name

  constructor(draft, showRules) {
    this.draft = draft;
    this.showRules = showRules;
    this.tabs = document.querySelector("#files");
    this.problems = document.querySelector("#problems");
    this.view = monaco.editor.create(document.querySelector("#editor"), OPTIONS);
    this.firing = this.view.createDecorationsCollection();
    this.view.onDidChangeModel(() => this.view.updateOptions({ wordWrap: this.showsRules ? "on" : "off" }));
    // Tab indents, so the keyboard needs another way out.
    const isIdle = "!suggestWidgetVisible && !findWidgetVisible && !editorHasMultipleSelections";
    this.view.addCommand(monaco.KeyCode.Escape, () => this.problems.focus(), isIdle);
    this.problems.tabIndex = -1;
    draft.on("open", () => this.closeAllBut([]));
    draft.on("change", ({ joinsUndo }) => this.showDraft(joinsUndo));
    draft.on("status", () => this.listFiles());
    draft.on("checked", () => this.showProblems());
  }

  get showsRules() {
    return this.view.getModel() === this.models.get(this.draft.rules.name);
  }

  closeAllBut(names) {
    for (const [name, model] of this.models) {
      if (names.includes(name)) continue;
      model.dispose();
      this.models.delete(name);
    }
  }

  // Edits from Paint, Parameters and Balance are applied to the editor's models, so that they too can be undone.
  showDraft(joinsUndo) {
    const { draft, models } = this;
    this.closeAllBut(draft.files.map((file) => file.name));
    for (const { name, text } of draft.files) {
      const model = models.get(name) ?? this.addModel(name, text);
      if (model.getValue() === text) continue;
      if (joinsUndo) model.popStackElement();
      else model.pushStackElement();
      model.pushEditOperations(null, [{ range: model.getFullModelRange(), text }], () => null);
      model.pushStackElement();
    }
    if (!this.view.getModel()) this.view.setModel(models.get(draft.rules.name));
    this.listFiles();
  }

  addModel(name, text) {
    const model = monaco.editor.createModel(text, name === this.draft.rules.name ? this.draft.language : "plaintext");
    model.setEOL(monaco.editor.EndOfLineSequence.LF);
    model.updateOptions({ trimAutoWhitespace: false }); // in a level, a space is a cell
    model.onDidChangeContent(() => this.draft.edit(name, model.getValue()));
    this.models.set(name, model);
    return model;
  }

  listFiles() {
    const hadFocus = this.tabs.contains(document.activeElement);
    const tab = ({ name, text, saved }, index) => {
      const label =
        (index ? `Level ${levelNumber(name)}` : baseName(name)) +
        (saved !== text && this.draft.rules.saved !== null ? " •" : "");
      const open = () => {
        this.show(name);
        if (index) this.draft.chooseLevel(index - 1);
      };
      return button(label, open, {
        title: name,
        ariaPressed: this.models.get(name) === this.view.getModel(),
      });
    };
    const tabs = this.draft.files.map(tab);
    const markup = tabs.map((element) => element.outerHTML).join("");
    if (markup === this.tabs.innerHTML) return; // or a click that also focuses the window would miss its tab
    this.tabs.replaceChildren(...tabs);
    if (hadFocus) this.tabs.querySelector("[aria-pressed=true]")?.focus();
  }

  show(name) {
    this.view.setModel(this.models.get(name));
    this.listFiles();
  }

  goTo(name, lineNumber, column = 1) {
    this.showRules();
    this.show(name);
    this.view.layout();
    this.view.setPosition({ lineNumber, column });
    this.view.revealLineInCenterIfOutsideViewport(lineNumber);
    this.view.focus();
  }

  markFiring(lines) {
    const marked = this.showsRules ? lines.filter(Boolean) : [];
    const options = { isWholeLine: true, className: "firing", linesDecorationsClassName: "firing-mark" };
    if (marked.length || this.firing.length)
      this.firing.set(marked.map((line) => ({ range: new monaco.Range(line, 1, line, 1), options })));
  }

  showProblems() {
    const { diagnostics, dialect } = this.draft.check;
    for (const [name, model] of this.models) {
      const located = diagnostics.filter((one) => one.file === name && one.line);
      const marker = (one) => ({
        ...rangeOf(one),
        message: one.message,
        severity: monaco.MarkerSeverity[one.severity === "error" ? "Error" : "Warning"],
      });
      monaco.editor.setModelMarkers(model, "ludolab", located.map(marker));
    }
    const isMapUnused = this.draft.language === "sgdl" && this.draft.levels.length && OwnMap.isIn(this.draft.rules.text);
    const listed = JSON.stringify([diagnostics, dialect, isMapUnused, this.draft.options, this.draft.rules.name]);
    if (listed === this.listed) return; // or a screen reader says it all again at every key
    this.listed = listed;
    const plain = (tone, text) => make("li", { className: tone }, sign(tone), text);
    this.problems.replaceChildren(
      ...(diagnostics.length ? diagnostics.map((one) => this.problem(one)) : [plain("good", "No problems.")]),
      ...(isMapUnused ? [plain("warning", "The map in the rules is not played, because level files replace it.")] : []),
      ...(dialect && dialect !== "gvgai" ? [plain("note", `Read as the ${dialect} dialect.`)] : []),
      ...Object.entries(this.draft.options.settings ?? {}).map(([name, value]) =>
        plain("note", `Played with --set ${name}=${value}`),
      ),
    );
  }

  problem(found) {
    const { file, line, column, message, fix } = found;
    const tone = found.severity === "error" ? "bad" : "warning";
    const where = [file === this.draft.rules.name ? "" : baseName(file), line ? `line ${line}` : ""]
      .filter(Boolean)
      .join(", ");
    const visit = () => this.models.has(file) && this.goTo(file, line || 1, column);
    const applyFix = () => {
      if (!this.draft.check) return; // the text has changed since
      visit();
      this.view.pushUndoStop();
      this.view.executeEdits("fix", [{ range: rangeOf(found), text: fix }]);
    };
    const text = make(
      "button",
      { className: "message", onclick: visit },
      make("strong", {}, where),
      where ? " " : "",
      message,
    );
    return make("li", { className: tone }, sign(tone), text, ...(fix ? [button(`Use ${fix}`, applyFix)] : []));
  }
}

function rangeOf({ line, column, length }) {
  return { startLineNumber: line, startColumn: column, endLineNumber: line, endColumn: column + length };
}
