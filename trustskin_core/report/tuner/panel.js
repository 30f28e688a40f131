// One method's plot, its two draggable thresholds, and the results that follow them.

const STEP = 0.5;
// Page Up and Page Down are left to a presenter's remote.
const KEY_STEPS = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, End: 1e4, Home: -1e4 };
const SHIFTED_STEPS = 10;
const PAPER = { ita: [30, 55], hl: [37, 67] };
const LIMITS = { ita: [-180, 180], hl: [0, 100], rated: [-10, -1] };
const PLOTS = { ita: Histogram, hl: Scatter, rated: Ratings };
const ENDS = ["dark", "light"];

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
    Object.assign(this, { tuner, name, sign: METHODS[name].sign });
    const root = element("section", name, parent);
    const heading = element("div", "heading", root);
    this.title = element("h3", "", heading);
    this.about = element("span", "about", heading);
    this.legend = element("span", "legend", heading, "± change from the pin");
    this.match = tuner.faces.groups.rated && new Match(root, tuner, name);
    this.stage = element("div", "stage", root);
    this.regions = ["Dark", "Medium", "Light"].map((group) => {
      const region = element("div", "region", this.stage);
      region.style.background = tuner.data.colours[group];
      return region;
    });
    this.canvases = ["back", "front"].map((layer) => element("canvas", layer, this.stage));
    this.pins = ENDS.map(() => element("div", "pin", this.stage));
    this.lines = ENDS.map((end) => this.addLine(end));
    this.tip = element("div", "tip", this.stage);
    this.results = new (tuner.data.target ? ValueResults : Results)(root, tuner, name);
    // Whatever else takes room from the plot, its picture and its lines must stay together.
    new ResizeObserver(() => this.refit()).observe(this.stage);
    Object.assign(this.canvases[1], {
      role: "img",
      ariaLabel: `The faces by ${tuner.data.titles[name]}`,
      onpointermove: (event) => this.hover(event),
      onpointerleave: () => this.hover(null),
      onpointerdown: (event) => this.press(event),
    });
  }

  get values() {
    return ENDS.map((end) => this.sign * this.tuner.settings[`${this.name}.${end}`]);
  }

  // The plot covers the faces, the paper's thresholds and the current ones.
  span() {
    if (!PAPER[this.name]) return LIMITS[this.name];
    const known = [...this.tuner.faces.range(METHODS[this.name].measure), ...PAPER[this.name]];
    const ends = [Math.floor(Math.min(...known) / 5 - 0.5) * 5, Math.ceil(Math.max(...known) / 5 + 0.5) * 5];
    return [Math.min(ends[0], this.values[0]), Math.max(ends[1], this.values[1])].map((end) => clamp(end, LIMITS[this.name]));
  }

  resize() {
    this.range = this.span();
    this.plot = new PLOTS[this.name](this.canvases, this.tuner, this.range);
    for (const [side, pixels] of Object.entries(this.plot.margin)) this.stage.style.setProperty(`--${side}`, `${pixels}px`);
    this.drawn = null;
  }

  refit() {
    const [{ clientWidth, clientHeight }, { plot }] = [this.stage, this];
    if (!plot || !clientWidth || (clientWidth === plot.width && clientHeight === plot.height)) return;
    this.resize();
    this.draw();
  }

  addLine(end) {
    const line = element("div", `line ${end}`, this.stage);
    const handle = element("div", "handle", line);
    Object.assign(handle, { tabIndex: 0, role: "slider" });
    handle.ariaLabel = `${METHODS[this.name].unit} ${end} threshold`;
    handle.ariaOrientation = this.name === "hl" ? "vertical" : "horizontal";
    const now = () => this.values[ENDS.indexOf(end)];
    line.onpointerdown = (press) => {
      const along = this.plot.along;
      const pixel = (event) => this.place(event)[along === "x" ? 0 : 1];
      const grip = pixel(press) - this.plot[along](now());
      handle.focus({ preventScroll: true });
      this.tuner.hold();
      follow(
        press,
        (event) => this.move(end, Math.round(this.plot[along].invert(pixel(event) - grip) / STEP)),
        () => {
          // Or the keys that turn a talk's slides would go on moving it.
          if (this.tuner.data.letGo) handle.blur();
          this.tuner.release();
        },
      );
    };
    handle.onkeydown = (event) => {
      const steps = KEY_STEPS[event.key] * (event.shiftKey ? SHIFTED_STEPS : 1);
      if (!steps) return;
      event.preventDefault();
      event.stopPropagation();
      this.move(end, Math[steps > 0 ? "floor" : "ceil"](now() / STEP) + steps);
    };
    handle.onkeyup = handle.onblur = () => this.tuner.send();
    return line;
  }

  place(event) {
    const { left, top } = this.stage.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  // A threshold stops at the other one, so they never cross.
  move(end, step) {
    const [dark, light] = this.values;
    const room = end === "dark" ? [this.range[0], light] : [dark, this.range[1]];
    this.tuner.set(`${this.name}.${end}`, this.sign * clamp(step * STEP, room), this.name);
  }

  draw() {
    const { values, name, tuner, sign } = this;
    if (!values.every(between(this.range))) this.resize();
    const { plot, range } = this;
    plot.draw(...values);
    const marks = [isExploratory(name, tuner.settings, tuner.data) && "exploratory", tuner.data.unfinished && "not final"].filter(Boolean);
    say(this.title, capital(tuner.data.titles[name]) + (marks.length ? ` (${marks.join(", ")})` : ""));
    say(this.about, (this.about.title = this.describe()));
    this.legend.hidden = !tuner.data.pinned;
    this.match?.update();
    if (this.drawn?.[0] === tuner.faces.made[name] && this.drawn[1] === tuner.data) return;
    this.drawn = [tuner.faces.made[name], tuner.data];
    const [start, extent] = plot.along === "x" ? ["left", "width"] : ["top", "height"];
    const scale = plot[plot.along];
    const edges = [scale.range[0], ...values, scale.range[1]].map(scale);
    this.regions.forEach((region, at) => {
      region.style[start] = `${Math.min(edges[at], edges[at + 1])}px`;
      region.style[extent] = `${Math.abs(edges[at + 1] - edges[at])}px`;
    });
    this.lines.forEach((line, at) => {
      const [handle, pixel] = [line.firstChild, edges[at + 1]];
      line.style[start] = `${pixel}px`;
      say(handle, `${["Dark", "Light"][at]} ${(sign > 0 ? "<>" : "><")[at]} ${sign * values[at]}`);
      // At the ends of the plot both handles stop short, and stay side by side.
      const reach = (plot.along === "x" ? 6.4 : 1.6) * plot.em;
      const shift = `${clamp(pixel, [reach, plot[extent] - reach]) - pixel}px`;
      handle.style.translate = plot.along === "x" ? shift : `0 ${shift}`;
      handle.ariaValueNow = sign * values[at];
      const room = (at ? [values[0], range[1]] : [range[0], values[1]]).map((end) => sign * end);
      [handle.ariaValueMin, handle.ariaValueMax] = [Math.min(...room), Math.max(...room)];
      const pinned = sign * tuner.data.pinned?.settings[`${name}.${ENDS[at]}`];
      this.pins[at].hidden = !between(range)(pinned);
      this.pins[at].style[start] = `${scale(pinned || 0)}px`;
    });
    this.results.update();
  }

  describe() {
    const { faces, settings, data } = this.tuner;
    if (this.name === "rated") {
      const sizes = faces.tallies.rated.map((tally) => whole(total(tally)));
      return `${counted(total(sizes.slice(0, -1)), "face")}, and ${withCommas(sizes.at(-1))} ${data.estimated ? "in no group" : "unrated"}`;
    }
    const kept = this.name === "hl" ? "" : settings["ita.plausible"] ? " (set aside)" : " (kept)";
    const aside = faces.implausible ? `, ${withCommas(faces.implausible)} implausible${kept}` : "";
    return counted(faces.count, "face") + aside;
  }

  hover(event) {
    const [x, y] = event ? this.place(event) : [];
    const found = event && !event.buttons && this.plot.at(x, y);
    this.tip.style.display = found ? "block" : "";
    if (!found) return;
    if (this.tip.dataset.shown !== `${found.text} ${found.face}`) {
      this.tip.dataset.shown = `${found.text} ${found.face}`;
      this.tip.replaceChildren();
      const picture = "face" in found && this.tuner.picture(found.face);
      if (picture) Object.assign(element("img", "", this.tip), { src: picture, alt: "" });
      element("div", "", this.tip, found.text);
    }
    const flipped = x + 14 + this.tip.offsetWidth > this.plot.width;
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
    this.hover(null);
    follow(press, extend, () =>
      this.tuner.pick(path.length > 2 ? this.plot.lassoed(lasso()) : this.plot.at(...path[0])?.pick, this.name),
    );
  }
}
