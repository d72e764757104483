// Building elements. Strings always become text, never markup.

export function make(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (label, onclick, properties = {}) =>
  make("button", { type: "button", onclick, ...properties }, label);

export const percent = (share) => `${Math.round(100 * share)}%`;

// Leaves an unchanged text alone, or a screen reader would read it out again.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Scrolls a box, and never the page, to the first of some things in it, unless one of them is in view.
export function bringIntoView(box, selector) {
  const view = box.getBoundingClientRect();
  const things = [...box.querySelectorAll(selector)].map((one) => one.getBoundingClientRect());
  const isInView = ({ top, bottom, left, right }) =>
    top >= view.top && bottom <= view.bottom && left >= view.left && right <= view.right;
  if (things.length && !things.some(isInView))
    box.scrollBy(things[0].left - view.left - view.width / 2, things[0].top - view.top - view.height / 3);
}

export function sign(tone) {
  const [glyph, ariaLabel] = {
    good: ["✓", "Good"],
    warning: ["!", "Warning"],
    bad: ["✕", "Problem"],
    note: ["i", "Note"],
  }[tone];
  return make("span", { className: "sign", role: "img", ariaLabel }, glyph);
}

// Gives a <select> new [value, label] options, and keeps its choice if that is among them.
export function fill(select, options, chosen = select.value) {
  select.replaceChildren(
    ...options.map(([value, label]) => new Option(label, value, false, `${value}` === `${chosen}`)),
  );
  return select;
}

export function diffListing(lines) {
  const shown = lines.slice(1).map((line) => (line.startsWith("@@") ? "⋯" : line));
  const row = (line) => make("span", { className: { "+": "added", "-": "removed" }[line[0]] ?? "" }, `${line}\n`);
  return make("pre", { className: "panel scrolls diff", tabIndex: 0 }, ...shown.map(row));
}

// Shows the dialog, and resolves to the label of the button pressed: "" for Escape. Enter presses the first.
export function ask(title, body, labels) {
  const dialog = document.querySelector("#dialog");
  const choice = (label, index) =>
    make("button", { value: label, className: index ? "" : "primary", formNoValidate: index > 0 }, label);
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector(".body").replaceChildren(...body);
  dialog.querySelector(".buttons").replaceChildren(...labels.map(choice));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

export const tell = (title, error) => ask(title, [make("p", { className: "notice" }, error.message)], ["Close"]);

// The page's address says what is open, so that a reload returns to it.
export const address = {
  get: (name) => new URLSearchParams(location.hash.slice(1)).get(name),
  set(name, value) {
    const parts = new URLSearchParams(location.hash.slice(1));
    parts.set(name, value);
    history.replaceState(null, "", `#${parts}`);
  },
};
