// The list of a strategy game's moves, each with its results. Its n-th entry is the move that led to tick n.

class MoveLog {
  root = Object.assign(element("ol", "log"), { role: "log", ariaLabel: "Moves", tabIndex: 0 });

  constructor(header, seek) {
    Object.assign(this, { colours: header.seatColours, seek });
    new ResizeObserver(() => this.scrollToCurrent()).observe(this.root);
  }

  add([seat, move, results]) {
    const tick = this.root.children.length + 1;
    const lines = results.map((line) => element("div", line.endsWith(":") ? "later" : "", line));
    const entry = element("li", "", element("strong", "", move), ...lines);
    if (seat !== null) entry.style.setProperty("--seat", this.colours[seat]);
    entry.onclick = () => this.seek(tick);
    this.root.append(entry);
  }

  show(tick) {
    const { root } = this;
    root.querySelector(".current")?.classList.remove("current");
    root.classList.toggle("at-start", tick === 0);
    root.children[tick - 1]?.classList.add("current");
    this.scrollToCurrent();
  }

  // Only the list scrolls, and never the page.
  scrollToCurrent() {
    const { offsetTop = 0, offsetHeight = 0 } = this.root.querySelector(".current") ?? {};
    this.root.scrollTop = Math.min(offsetTop, offsetTop + offsetHeight - this.root.clientHeight);
  }
}
