// The component. It redraws by itself during a drag, and tells Python on release.

class Tuner {
  constructor(parent) {
    this.root = element("div", "tuner", parent);
    this.panels = [];
    this.observer = new ResizeObserver(() => this.panels.forEach((panel) => panel.resize()));
    this.observer.observe(this.root);
    // A move by keys is sent before the click that leaves the page, after which it could not be.
    this.root.addEventListener("focusout", () => this.timer && this.release());
  }

  receive(data, send) {
    this.send = send;
    if (this.holding) {
      // Python's answer to an earlier release must not pull the handle from the hand.
      this.waiting = data;
      return;
    }
    const before = this.data;
    this.data = data;
    this.root.style.setProperty("--plot-height", `${data.plotHeight}px`);
    if (JSON.stringify(before?.thresholds) !== JSON.stringify(data.thresholds) || before.revision !== data.revision) {
      this.thresholds = structuredClone(data.thresholds);
    }
    if (before?.revision === data.revision) {
      this.panels.forEach((panel) => panel.resize());
      return;
    }
    const focused = this.root.getRootNode().activeElement?.ariaLabel;
    this.root.replaceChildren();
    this.panels = ["ita", "hl"].map((name) => new Panel(this.root, this, name));
    this.panels.forEach((panel) => panel.resize());
    [...this.root.querySelectorAll(".handle")].find((handle) => handle.ariaLabel === focused)?.focus();
  }

  // With `restMs`, the hold ends by itself once the keys have been still for that long.
  hold(restMs) {
    this.holding = true;
    clearTimeout(this.timer);
    this.timer = restMs && setTimeout(() => this.release(), restMs);
  }

  release() {
    this.timer = clearTimeout(this.timer);
    if (!this.root.isConnected) return;
    const [moved, waiting] = [structuredClone(this.thresholds), this.waiting];
    this.holding = false;
    this.waiting = null;
    if (waiting) {
      this.receive(waiting, this.send);
      this.thresholds = structuredClone(moved);
      this.panels.forEach((panel) => panel.draw());
    }
    this.send("moved", moved);
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  parentElement.tuner ??= new Tuner(parentElement);
  parentElement.tuner.receive(data, setTriggerValue);
}
