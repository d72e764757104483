// The box of text that appears beside whatever is pointed at. A page has one.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children); // strings become text, never markup
  return made;
}

class Tip {
  static GAP = 6;
  static box = Object.assign(element("div", "tip"), { role: "tooltip", hidden: true });

  // `around` is a rectangle of the window. The tip stands above it if there is room, and otherwise below.
  static show(around, ...parts) {
    const { box, GAP } = Tip;
    box.replaceChildren(...parts);
    box.hidden = !box.textContent;
    document.body.append(box);
    const left = (around.left + around.right - box.offsetWidth) / 2;
    const above = around.top - box.offsetHeight - GAP;
    box.style.left = `${Math.max(GAP, Math.min(left, document.documentElement.clientWidth - box.offsetWidth - GAP))}px`;
    box.style.top = `${above >= 0 ? above : around.bottom + GAP}px`;
  }

  static hide() {
    Tip.box.hidden = true;
  }

  // A finger leaves as soon as it is lifted, so its tip stays until the next touch.
  static hideOnLeaving(target, options) {
    target.addEventListener("pointerleave", (event) => event.pointerType === "touch" || Tip.hide(), options);
  }
}

addEventListener("pointerover", (event) => event.pointerType === "touch" && Tip.hide(), true);
addEventListener("wheel", Tip.hide, { passive: true });
