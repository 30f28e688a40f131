// The histogram and the scatter, on canvases. Users' text only ever goes in as text nodes.

const BAR_DEGREES = 2.5;

function element(tag, className, parent, text) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  if (text !== undefined) made.textContent = text;
  parent?.append(made);
  return made;
}

const withCommas = new Intl.NumberFormat("en").format;
const counted = (n, noun) => `${withCommas(n)} ${noun}${n === 1 ? "" : "s"}`;

const capital = (text) => text[0].toUpperCase() + text.slice(1);

const clamp = (value, [low, high]) => Math.max(low, Math.min(high, value));

function linear([low, high], [start, end]) {
  const scale = (value) => start + ((value - low) / (high - low)) * (end - start);
  scale.invert = (pixel) => low + ((pixel - start) / (end - start)) * (high - low);
  scale.range = [low, high];
  scale.ticks = () => {
    const rough = (high - low) / Math.max(3, Math.min(8, Math.abs(end - start) / 28));
    const unit = 10 ** Math.max(0, Math.floor(Math.log10(rough)));
    const step = unit * [1, 2, 5, 10].find((times) => times * unit >= rough);
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
  };
  return scale;
}

// A pen for a canvas of this size on the page.
function penOf(canvas) {
  const density = window.devicePixelRatio || 1;
  Object.assign(canvas, { width: canvas.clientWidth * density, height: canvas.clientHeight * density });
  const [pen, style] = [canvas.getContext("2d"), getComputedStyle(canvas)];
  pen.scale(density, density);
  pen.font = `${style.fontSize} ${style.fontFamily}`;
  return pen;
}

// `back` holds what no drag changes, and `front` the rest. Margins are in ems of the canvas.
class Plot {
  constructor([back, front], tuner, margins, ranges, titles) {
    const { clientWidth: width, clientHeight: height } = back;
    const style = getComputedStyle(back);
    Object.assign(this, { tuner, width, height, titles, ink: style.color, em: parseFloat(style.fontSize) });
    [this.back, this.front] = [back, front].map(penOf);
    const [top, right, bottom, left] = margins.map((ems) => Math.round(ems * this.em));
    this.margin = { top, right, bottom, left };
    this.x = linear(ranges[0], [left, width - right]);
    this.y = linear(ranges[1], [height - bottom, top]);
  }

  drawAxes(xLabel = (tick) => rounded(tick, 0)) {
    const { back: pen, x, y, width, height, margin, em } = this;
    pen.clearRect(0, 0, width, height);
    Object.assign(pen, { fillStyle: this.ink, textBaseline: "middle", textAlign: "right" });
    for (const tick of y.ticks()) {
      pen.globalAlpha = 0.1;
      pen.fillRect(margin.left, y(tick), width - margin.left - margin.right, 1);
      pen.globalAlpha = 0.75;
      pen.fillText(tick >= 1000 ? `${tick / 1000}k` : tick, margin.left - 5, y(tick));
    }
    pen.textAlign = "center";
    for (const tick of x.ticks()) pen.fillText(xLabel(tick), x(tick), height - margin.bottom + 0.9 * em);
    pen.fillText(this.titles[0], (margin.left + width - margin.right) / 2, height - 0.6 * em);
    pen.save();
    pen.rotate(-Math.PI / 2);
    pen.fillText(this.titles[1], (margin.bottom - margin.top - height) / 2, 0.6 * em);
    pen.restore();
    pen.globalAlpha = 1;
  }
}

const barOf = (ita) => Math.floor(ita / BAR_DEGREES) * BAR_DEGREES;

class Histogram extends Plot {
  constructor(canvases, tuner, range) {
    const { columns } = tuner.faces;
    const bars = new Map();
    const slots = tuner.faces.bySlot("ita");
    columns["ita.values"].forEach((ita, slot) => bars.set(barOf(ita), (bars.get(barOf(ita)) ?? 0) + slots[slot].length));
    super(canvases, tuner, [1.8, 0.5, 2.6, 3.6], [range, [0, 1.05 * Math.max(...bars.values())]], ["ITA (°)", "Faces"]);
    Object.assign(this, { all: bars, along: "x" });
    this.drawAxes();
  }

  draw(dark, light) {
    const { front: pen, x, y } = this;
    const { faces, settings, data } = this.tuner;
    if (faces.made.ita === this.made) return;
    this.made = faces.made.ita;
    const aside = settings["ita.plausible"] ? settingsOf(settings, "plausible.") : "";
    if (aside !== this.aside) {
      this.bars = new Map(this.all);
      const counts = aside ? faces.implausibleByIta : [];
      counts.forEach((count, slot) => {
        const bar = barOf(faces.columns["ita.values"][slot]);
        this.bars.set(bar, this.bars.get(bar) - count);
      });
    }
    this.aside = aside;
    pen.clearRect(0, 0, this.width, this.height);
    const spans = { Dark: [-180, dark], Medium: [dark, light], Light: [light, 183] };
    for (const [group, [from, to]] of Object.entries(spans)) {
      pen.fillStyle = data.colours[group];
      for (const [edge, count] of this.bars) {
        const left = Math.max(x(from), x(edge) + 0.5);
        const right = Math.min(x(to), x(edge + BAR_DEGREES) - 0.5);
        // One face among thousands still gets a pixel or two.
        const tall = Math.max(2, y(0) - y(count));
        if (count && right > left) pen.fillRect(left, y(0) - tall, right - left, tall);
      }
    }
  }

  at(pixelX) {
    const low = barOf(this.x.invert(pixelX));
    if (!this.bars.get(low)) return null;
    const { faces } = this.tuner;
    const span = `from ${low}° to ${low + BAR_DEGREES}°`;
    const test = (face) => barOf(faces.value("ita", face)) === low && faces.groups.ita[face] < GROUPS.length;
    return { text: `${counted(this.bars.get(low), "face")} ${span}`, pick: { what: `with ITA ${span}`, test } };
  }
}

// Monk steps, from the darkest. A median can lie between two.
class Ratings extends Plot {
  constructor(canvases, tuner, range) {
    const { "rated.values": steps, "rated.tallies": counts, "rated.seen": seen } = tuner.faces.columns;
    const width = counts.length / steps.length;
    const sum = (values, slot) => whole(total(values.subarray(slot * width, (slot + 1) * width)));
    const bars = Array.from(steps, (step, slot) => ({ step, slot, count: sum(counts, slot), rated: sum(seen, slot) })).filter(
      ({ step, count, rated }) => step && (count || rated),
    );
    const tallest = Math.max(1, ...bars.map(({ count }) => count));
    super(canvases, tuner, [1.8, 0.5, 2.6, 3.6], [[range[0] - 0.5, range[1] + 0.5], [0, 1.05 * tallest]], ["Rated tone (1 to 10)", "Faces"]);
    Object.assign(this, { bars, along: "x" });
    this.x.ticks = () => Array.from({ length: range[1] - range[0] + 1 }, (_, at) => range[0] + at);
    this.drawAxes((step) => -step);
  }

  get shown() {
    return this.bars.filter(({ slot }) => this.tuner.faces.ratedGroups[slot] < GROUPS.length);
  }

  draw() {
    const { front: pen, x, y } = this;
    pen.clearRect(0, 0, this.width, this.height);
    for (const { step, slot, count } of this.shown) {
      const tall = Math.max(2, y(0) - y(count));
      pen.fillStyle = this.tuner.data.colours[GROUPS[this.tuner.faces.ratedGroups[slot]]];
      pen.fillRect(x(-step - 0.22), y(0) - tall, x(0.44) - x(0), tall);
    }
  }

  at(pixelX) {
    const bar = this.shown.find(({ step }) => Math.abs(step + this.x.invert(pixelX)) < 0.25);
    if (!bar) return null;
    const test = (face) => this.tuner.faces.columns.rated[face] === bar.slot;
    const estimate = this.tuner.data.estimated ? `, of about ${bar.count.toLocaleString("en")} at that step` : "";
    return { text: `${counted(bar.rated, "face")} rated ${bar.step}${estimate}`, pick: { what: `rated ${bar.step}`, test } };
  }
}

class Scatter extends Plot {
  constructor(canvases, tuner, range) {
    const { hues } = tuner.data;
    const room = (hues[1] - hues[0]) / 25;
    super(canvases, tuner, [0.6, 6.6, 2.6, 3.2], [[hues[0] - room, hues[1] + room], range], ["Hue H* (°)", "Lightness L*"]);
    Object.assign(this, { along: "y", hulls: {} });
    // A stray hue goes on the edge, as an arrowhead.
    this.hues = tuner.faces.columns["hue.values"].map((hue) => clamp(plottedHue(hue), [hues[0] - room / 2, hues[1] + room / 2]));
    this.points = Array.from(tuner.faces.columns.drawn, (face) => {
      const [hue, lightness] = this.place(face);
      return { face, x: this.x(hue), y: this.y(lightness), beyond: Math.sign(plottedHue(tuner.faces.value("hue", face)) - hue) };
    });
    this.radius = (this.points.length < 500 ? 0.3 : 0.19) * this.em;
    if (this.points.some(({ beyond }) => beyond)) this.titles[0] += ", stray hues at the edge";
    if (this.points.length < tuner.faces.count) this.titles[0] += `, crowds thinned to ${counted(this.points.length, "point")}`;
    this.drawAxes((hue) => (hue + 360) % 360);
    const { back: pen, radius } = this;
    // The text's colour, so that the darkest points show on a dark page and the palest on a light one.
    Object.assign(pen, { strokeStyle: this.ink, lineWidth: 0.5 });
    for (const { face, x, y, beyond } of this.points) {
      pen.beginPath();
      if (beyond) for (const [along, across] of [[1.6, 0], [-1, 1.4], [-1, -1.4]]) pen.lineTo(x + beyond * along * radius, y + across * radius);
      else pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.closePath();
      pen.fillStyle = tuner.faces.colour(face);
      pen.fill();
      pen.stroke();
    }
  }

  place(face) {
    const { faces } = this.tuner;
    return [this.hues[faces.columns.hue[face]], faces.value("lightness", face)];
  }

  // No point depends on a threshold, so dragging one leaves this canvas alone.
  draw() {
    const { faces, picked } = this.tuner;
    if (faces.made.held === this.held && picked === this.picked) return;
    [this.held, this.picked] = [faces.made.held, picked];
    this.paint(picked?.lasso);
  }

  // Set pixel by pixel, since the canvas takes most of a frame to stroke or stamp thousands of rings.
  drawRings() {
    const [{ front: pen }, { faces, data }] = [this, this.tuner];
    const { width, height } = pen.canvas;
    const density = pen.getTransform().a;
    if (!width || !height) return;
    this.rings ??= [null, data.colours.Implausible, ...data.overrides.map(({ colour }) => colour)].map(
      (colour) => colour && ring(colour, this.radius + 1, density, width),
    );
    const image = (this.image ??= pen.createImageData(width, height));
    const pixels = new Uint32Array(image.data.buffer).fill(0);
    for (const { face, x, y } of this.points) {
      const stamp = this.rings[faces.held[face]];
      if (!stamp) continue;
      const centre = Math.round(Math.round(y) * density) * width + Math.round(Math.round(x) * density);
      for (const { offset, colour, alpha } of stamp) {
        const below = pixels[centre + offset] >>> 24;
        pixels[centre + offset] = colour | ((below + alpha * (255 - below)) << 24);
      }
    }
    pen.putImageData(image, 0, 0);
  }

  paint(lasso) {
    const { front: pen, x, y } = this;
    const { settings, data } = this.tuner;
    const trace = (corners) => {
      pen.beginPath();
      for (const corner of corners) pen.lineTo(x(corner[0]), y(corner[1]));
      pen.closePath();
    };
    this.drawRings();
    pen.lineWidth = 1.5;
    this.outlines = data.overrides.map(({ key, colour }) => {
      const bounds = settingsOf(settings, `${key}.`);
      if (this.hulls[key]?.bounds !== bounds) this.hulls[key] = { bounds, hull: settings[`${key}.enabled`] ? overrideHull(settings, key) : [] };
      const outline = overrideOutline(this.hulls[key].hull, settings, key, x.range, y.range);
      trace(outline);
      Object.assign(pen, { fillStyle: `${colour}28`, strokeStyle: colour });
      pen.fill();
      pen.stroke();
      return outline;
    });
    trace(lasso ?? []);
    pen.strokeStyle = this.ink;
    pen.stroke();
  }

  at(pixelX, pixelY) {
    const distances = this.points.map(({ x, y }) => Math.hypot(x - pixelX, y - pixelY));
    const at = distances.indexOf(Math.min(...distances));
    if (distances[at] > 8) return null;
    const [{ face }, { faces }] = [this.points[at], this.tuner];
    const text = `L* ${faces.value("lightness", face).toFixed(1)}, H* ${faces.value("hue", face).toFixed(0)}°`;
    return { text, face, pick: { what: `at ${text}`, test: (other) => other === face } };
  }

  // Every face inside it, also those that are not drawn.
  lassoed(lasso) {
    const members = Uint8Array.from({ length: this.tuner.faces.count }, (_, face) => inside(lasso, ...this.place(face)));
    return { what: "in the lasso", lasso, test: (face) => members[face] };
  }
}

// The pixels of a ring, by their offset from its centre in an image of this width.
function ring(colour, radius, density, width) {
  const half = Math.ceil((radius + 1) * density);
  const canvas = Object.assign(element("canvas"), { width: 2 * half, height: 2 * half });
  const pen = Object.assign(canvas.getContext("2d"), { strokeStyle: colour, lineWidth: 1.3 * density });
  pen.arc(half, half, radius * density, 0, 2 * Math.PI);
  pen.stroke();
  return Array.from(new Uint32Array(pen.getImageData(0, 0, 2 * half, 2 * half).data.buffer), (pixel, at) => ({
    offset: (Math.floor(at / (2 * half)) - half) * width + (at % (2 * half)) - half,
    colour: pixel & 0xffffff,
    alpha: (pixel >>> 24) / 255,
  })).filter(({ alpha }) => alpha);
}
