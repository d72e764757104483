// The panels beside a board, with their cards. The methods take the fields of the records in report/panels.py.

class Panels {
  root = element("ul", "captions");

  constructor({ cardTexts, explanations }) {
    this.cardTexts = new Map(cardTexts);
    this.explanations = new Map(explanations);
  }

  show(panels) {
    this.root.replaceChildren(...panels.map((panel) => this.panel(panel)));
  }

  faceOf(key) {
    return [...this.root.querySelectorAll(".face")].find((face) => face.dataset.key === key);
  }

  panel([title, facts, rows, colour, toMove]) {
    const heading = element("div", "heading", element("strong", "", title), element("span", "", facts));
    const zones = rows.map((row) => this.row(row));
    heading.append(...zones.filter((zone) => zone.matches(".small")));
    const made = element("li", rows.length ? "with-cards" : "", heading, ...zones.filter((zone) => !zone.parentNode));
    made.classList.toggle("to-move", toMove);
    if (colour) made.style.setProperty("--seat", colour);
    this.explainOnPointing(heading.children[1], () => this.explained(facts.split(", "), true));
    return made;
  }

  row([title, faces, rest]) {
    const more = rest ? [this.explainOnPointing(element("div", "more", "…"), () => [rest])] : [];
    const cards = element("div", "faces", ...more, ...faces.map((face) => this.face(face)));
    const showsLittle = faces.every(([name, stats]) => !name && !stats.length); // its title has the count
    return element("div", showsLittle ? "zone small" : "zone", element("span", "", title), cards);
  }

  face([name, stats, colour, copies, key]) {
    const text = () => (this.cardTexts.has(name) ? [element("em", "", this.cardTexts.get(name))] : []);
    const lines = stats.map((line) => element("div", "", line));
    const made = element("div", name ? "face" : "face down", element("b", "", name), ...lines, ...text());
    if (copies > 1) made.append(element("i", "", `×${copies}`));
    if (colour) made.style.borderTopColor = colour;
    made.dataset.key = key;
    made.details = () => [element("strong", "", name || "Face down"), ...this.explained(stats), ...text()];
    return this.explainOnPointing(made, made.details);
  }

  // Each fact, such as "burn 2", with what the rules' comment says of its attribute.
  explained(facts, onlyWithComments = false) {
    return facts.flatMap((fact) => {
      const comment = this.explanations.get(fact) ?? this.explanations.get(fact.replace(/ \S+$/, ""));
      return comment || !onlyWithComments ? [element("div", "", comment ? `${fact}: ${comment}` : fact)] : [];
    });
  }

  explainOnPointing(target, parts) {
    target.addEventListener("pointerenter", () => Tip.show(target.getBoundingClientRect(), ...parts()));
    Tip.hideOnLeaving(target);
    return target;
  }
}
