// Plays the recorded episodes of a page on a Board.

class Player {
  static TICKS_BETWEEN_KEPT = 50; // scrubbing starts from the nearest kept scene

  constructor(root, { header, frames }) {
    this.root = root;
    this.frames = [];
    this.board = new Board(root.querySelector(".screen"), header);
    this.log = new MoveLog(header, (tick) => (this.pause(), this.seek(tick)));
    if (header.turnBased) root.querySelector(".screen").append(this.log.root);
    root.classList.toggle("turn-based", header.turnBased);
    for (const frame of frames) this.add(frame);
    this.kept = [Board.advance(Board.EMPTY, frames[0])];
    this.scene = this.kept[0];
    this.tick = 0;
    this.request = null;
    root.querySelector(".zoom").hidden = !header.width;
    root.querySelector(".fired").hidden = header.hidesRules;
    this.listen();
    this.seek(0);
  }

  add(frame) {
    this.board.learn(frame);
    if (frame.entry) this.log.add(frame.entry);
    this.control("tick").max = this.last = this.frames.push(frame) - 1;
  }

  control(name) {
    return this.root.querySelector(`[name=${name}]`);
  }

  listen() {
    const stopAt = (tick) => {
      this.pause();
      this.seek(tick);
    };
    const actions = {
      play: () => (this.request ? this.pause() : this.play()),
      back: () => stopAt(this.tick - 1),
      forward: () => stopAt(this.tick + 1),
      in: () => this.board.zoomBy(1.5),
      out: () => this.board.zoomBy(1 / 1.5),
    };
    for (const [name, action] of Object.entries(actions)) this.control(name).onclick = action;
    this.control("tick").oninput = (event) => stopAt(event.target.valueAsNumber);

    const keys = {
      " ": actions.play,
      ArrowLeft: actions.back,
      ArrowRight: actions.forward,
      Home: () => stopAt(0),
      End: () => stopAt(this.last),
      "+": actions.in,
      "=": actions.in,
      "-": actions.out,
    };
    this.root.onkeydown = (event) => {
      const taken = event.target.matches(event.key === " " ? "button, select" : "select");
      if (taken || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
      event.preventDefault();
      keys[event.key]();
    };
  }

  play() {
    if (this.tick === this.last) this.seek(0);
    let [position, before] = [this.tick, null];
    const advance = (now) => {
      const elapsed = Math.min(now - (before ?? now), 250); // a hidden tab must not skip ahead
      position += (elapsed * this.control("speed").value) / this.board.header.stepMilliseconds;
      before = now;
      if (Math.floor(position) > this.tick) this.seek(Math.floor(position));
      if (this.tick === this.last) this.pause();
      else this.request = requestAnimationFrame(advance);
    };
    this.request = requestAnimationFrame(advance);
    this.control("play").textContent = "Pause";
  }

  pause() {
    cancelAnimationFrame(this.request);
    this.request = null;
    this.control("play").textContent = "Play";
  }

  seek(wanted) {
    const target = Math.max(0, Math.min(wanted, this.last));
    const nearest = Math.min(Math.floor(target / Player.TICKS_BETWEEN_KEPT), this.kept.length - 1);
    if (target < this.tick || nearest * Player.TICKS_BETWEEN_KEPT > this.tick) {
      [this.tick, this.scene] = [nearest * Player.TICKS_BETWEEN_KEPT, this.kept[nearest]];
    }
    while (this.tick < target) {
      this.scene = Board.advance(this.scene, this.frames[++this.tick]);
      if (this.tick === this.kept.length * Player.TICKS_BETWEEN_KEPT) this.kept.push(this.scene);
    }
    this.board.show(this.scene);
    this.log.show(this.tick);
    this.control("tick").value = this.tick;
    this.root.querySelector("output").textContent = `${this.tick} / ${this.last}`;
    this.root.querySelector(".fired").replaceChildren(...this.scene.fired.map((entry) => this.firing(...entry)));
  }

  firing(rule, times) {
    const { line, text } = this.board.header.rules[rule];
    return element("li", "", element("span", "", `line ${line}`), element("code", "", text), times > 1 ? `× ${times}` : "");
  }
}

for (const film of document.querySelectorAll(".film")) {
  film.player = new Player(film, JSON.parse(film.querySelector("script").textContent));
}
