// One method's plot, its two draggable thresholds, and the results that follow them.

const KEY_STEPS = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, PageUp: 10, PageDown: -10, End: 1e4, Home: -1e4 };
const KEY_REST_MS = 400;

// Follow the pointer from this press until it is released, wherever it goes.
function follow(press, onMove, onRelease) {
  press.preventDefault();
  const stop = new AbortController();
  const options = { signal: stop.signal };
  const release = (event) => {
    stop.abort();
    onRelease(event);
  };
  window.addEventListener("pointermove", onMove, options);
  window.addEventListener("pointerup", release, options);
  window.addEventListener("pointercancel", release, options);
}

class Panel {
  constructor(parent, tuner, name) {
    const { data } = tuner;
    Object.assign(this, { tuner, name, method: data.methods[name] });
    this.running = runningTallies(this.method);
    const root = element("section", name, parent);
    const title = element("h3", "", root, name === "ita" ? "ITA" : "Hue and lightness (H*-L*)");
    this.about = element("span", "about", title);
    this.stage = element("div", "stage", root);
    this.regions = ["Dark", "Medium", "Light"].map((group) => {
      const region = element("div", "region", this.stage);
      region.style.background = data.colours[group];
      return region;
    });
    this.canvas = element("canvas", "", this.stage);
    this.pins = Object.fromEntries(["dark", "light"].map((end) => [end, element("div", "pin", this.stage)]));
    this.lines = Object.fromEntries(["dark", "light"].map((end) => [end, this.addLine(end)]));
    this.tip = element("div", "tip", this.stage);
    this.results = new Results(root, data, name, (picked) => tuner.send("picked", picked));
    this.canvas.onpointermove = (event) => this.hover(event);
    this.canvas.onpointerleave = () => this.hover(null);
    this.canvas.onpointerdown = (event) => this.press(event);
  }

  get values() {
    return this.tuner.thresholds[this.name];
  }

  resize() {
    this.plot = new (this.name === "ita" ? Histogram : Scatter)(this.canvas, this.tuner.data);
    this.draw();
  }

  addLine(end) {
    const line = element("div", `line ${end}`, this.stage);
    const handle = element("div", "handle", line);
    Object.assign(handle, { tabIndex: 0, role: "slider" });
    handle.ariaLabel = `${this.name === "ita" ? "ITA" : "L*"} ${end} threshold`;
    handle.ariaOrientation = this.name === "ita" ? "horizontal" : "vertical";
    line.onpointerdown = (press) => {
      const along = this.plot.along;
      const pixel = (event) => this.place(event)[along === "x" ? 0 : 1];
      const grip = pixel(press) - this.plot[along](this.values[end]);
      handle.focus({ preventScroll: true });
      this.tuner.hold();
      follow(
        press,
        (event) => this.move(end, this.nearestStep(this.plot[along].invert(pixel(event) - grip))),
        () => this.tuner.release(),
      );
    };
    handle.onkeydown = (event) => {
      if (!(event.key in KEY_STEPS)) return;
      event.preventDefault();
      event.stopPropagation();
      this.move(end, this.nearestStep(this.values[end]) + KEY_STEPS[event.key]);
      this.tuner.hold(KEY_REST_MS);
    };
    return line;
  }

  place(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  nearestStep(value) {
    const distances = this.method.steps.map((step) => Math.abs(step - value));
    return distances.indexOf(Math.min(...distances));
  }

  // A threshold stops at the other one, so they never cross.
  move(end, step) {
    const { steps } = this.method;
    const value = steps[Math.max(0, Math.min(steps.length - 1, step))];
    const { dark, light } = this.values;
    this.values[end] = end === "dark" ? Math.min(value, light) : Math.max(value, dark);
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.frame = 0;
    const { plot, method, values } = this;
    if (!plot) return;
    const [start, extent] = plot.along === "x" ? ["left", "width"] : ["top", "height"];
    const scale = plot[plot.along];
    plot.draw(values.dark, values.light);
    const edges = [method.steps[0], values.dark, values.light, method.steps.at(-1)].map(scale);
    this.regions.forEach((region, at) => {
      region.style[start] = `${Math.min(edges[at], edges[at + 1])}px`;
      region.style[extent] = `${Math.abs(edges[at + 1] - edges[at])}px`;
    });
    for (const [end, line] of Object.entries(this.lines)) {
      const handle = line.firstChild;
      line.style[start] = `${scale(values[end])}px`;
      handle.textContent = `${end === "dark" ? "Dark <" : "Light >"} ${values[end]}`;
      handle.ariaValueNow = values[end];
      handle.ariaValueMin = end === "dark" ? method.steps[0] : values.dark;
      handle.ariaValueMax = end === "dark" ? values.light : method.steps.at(-1);
      const pinned = this.tuner.data.pinned?.[this.name][end];
      this.pins[end].hidden = !(pinned >= method.steps[0] && pinned <= method.steps.at(-1));
      this.pins[end].style[start] = `${scale(pinned ?? 0)}px`;
    }
    const steps = [values.dark, values.light].map((value) => this.nearestStep(value));
    const tallies = groupTallies(method, this.running, ...steps);
    this.results.update(tallies, this.tuner.data.metric);
    this.about.textContent = this.describe(tallies);
  }

  describe(tallies) {
    const { faces, implausible, points, overrides } = this.tuner.data;
    const aside = implausible ? `, ${implausible.toLocaleString("en")} implausible` : "";
    if (this.name === "ita") return counted(faces, "face") + aside + (aside && (tallies[3] ? " (set aside)" : " (kept)"));
    const thinned = points.row.length < faces ? `${points.row.length.toLocaleString("en")} drawn of ` : "";
    const parts = [thinned + counted(faces, "face") + (thinned && " (crowds thinned)")];
    if (overrides.length) parts.push(`${total(overrides.map((each) => each.caught)).toLocaleString("en")} overridden (pink)`);
    return parts.join(", ") + aside;
  }

  hover(event) {
    const [x, y] = event ? this.place(event) : [];
    const found = event && !event.buttons && this.plot.at(x, y);
    this.tip.style.display = found ? "block" : "";
    if (!found) return;
    if (this.tip.dataset.shown !== `${found.text} ${found.row}`) {
      this.tip.dataset.shown = `${found.text} ${found.row}`;
      this.tip.replaceChildren();
      const { thumbnails } = this.tuner.data;
      if (thumbnails && "row" in found) element("img", "", this.tip).src = thumbnails + found.row;
      element("div", "", this.tip, found.text);
    }
    const flipped = x + 150 > this.plot.width;
    this.tip.style.left = `${flipped ? x - 14 - this.tip.offsetWidth : x + 14}px`;
    this.tip.style.top = `${Math.max(0, y - this.tip.offsetHeight / 2)}px`;
  }

  // A click picks the bar or face under it. On the scatter, a drag is a lasso.
  press(press) {
    const path = [this.place(press)];
    const lasso = () => path.map(([x, y]) => [this.plot.x.invert(x), this.plot.y.invert(y)]);
    const extend = (event) => {
      const [[x, y], [lastX, lastY]] = [this.place(event), path.at(-1)];
      if (this.name !== "hl" || Math.hypot(x - lastX, y - lastY) < 5) return;
      path.push([x, y]);
      this.plot.paint(lasso());
    };
    follow(press, extend, () => {
      const picked = path.length > 2 ? { kind: "lasso", polygon: lasso() } : this.plot.at(...path[0])?.pick;
      if (picked) this.tuner.send("picked", picked);
    });
  }
}
