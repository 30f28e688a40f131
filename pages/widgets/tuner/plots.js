// The histogram and the scatter, on canvases. Users' text only ever goes in as text nodes.

const MARGIN = { left: 48, right: 12, top: 26, bottom: 38 };
const BAR_DEGREES = 2.5;

function element(tag, className, parent, text) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  if (text !== undefined) made.textContent = text;
  parent?.append(made);
  return made;
}

const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

function linear([low, high], [start, end]) {
  const scale = (value) => start + ((value - low) / (high - low)) * (end - start);
  scale.invert = (pixel) => low + ((pixel - start) / (end - start)) * (high - low);
  scale.ticks = () => {
    const rough = (high - low) / 7;
    const unit = 10 ** Math.max(0, Math.floor(Math.log10(rough)));
    const step = unit * [1, 2, 5, 10].find((times) => times * unit >= rough);
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
  };
  return scale;
}

class Plot {
  constructor(canvas, xRange, yRange, xTitle, yTitle, xLabel = String) {
    const { clientWidth: width, clientHeight: height } = canvas;
    const density = window.devicePixelRatio || 1;
    Object.assign(canvas, { width: width * density, height: height * density });
    const style = getComputedStyle(canvas);
    this.pen = canvas.getContext("2d");
    this.pen.scale(density, density);
    this.pen.font = `${style.fontSize} ${style.fontFamily}`;
    Object.assign(this, { width, height, xTitle, yTitle, xLabel, ink: style.color });
    this.x = linear(xRange, [MARGIN.left, width - MARGIN.right]);
    this.y = linear(yRange, [height - MARGIN.bottom, MARGIN.top]);
  }

  drawAxes() {
    const { pen, x, y, width, height } = this;
    pen.clearRect(0, 0, width, height);
    Object.assign(pen, { fillStyle: this.ink, textBaseline: "middle", textAlign: "right" });
    for (const tick of y.ticks()) {
      pen.globalAlpha = 0.1;
      pen.fillRect(MARGIN.left, y(tick), width - MARGIN.left - MARGIN.right, 1);
      pen.globalAlpha = 0.75;
      pen.fillText(tick >= 1000 ? `${tick / 1000}k` : tick, MARGIN.left - 5, y(tick));
    }
    pen.textAlign = "center";
    for (const tick of x.ticks()) pen.fillText(this.xLabel(tick), x(tick), height - MARGIN.bottom + 11);
    pen.fillText(this.xTitle, (MARGIN.left + width) / 2, height - 8);
    pen.save();
    pen.rotate(-Math.PI / 2);
    pen.fillText(this.yTitle, (MARGIN.bottom - MARGIN.top - height) / 2, 8);
    pen.restore();
    pen.globalAlpha = 1;
  }

  trace(corners) {
    this.pen.beginPath();
    for (const [x, y] of corners) this.pen.lineTo(this.x(x), this.y(y));
    this.pen.closePath();
  }
}

class Histogram extends Plot {
  constructor(canvas, data) {
    const { steps, free } = data.methods.ita;
    const bars = new Map();
    for (const [slot, faces] of free) {
      // The step at or just below these faces. A bar takes in its left edge.
      const bar = Math.floor(steps[Math.max(0, (slot - 1) >> 1)] / BAR_DEGREES) * BAR_DEGREES;
      bars.set(bar, (bars.get(bar) ?? 0) + faces);
    }
    super(canvas, [steps[0], steps.at(-1)], [0, 1.08 * Math.max(1, ...bars.values())], "ITA (°)", "Faces");
    Object.assign(this, { bars, data, along: "x" });
  }

  draw(dark, light) {
    const { pen, x, y } = this;
    this.drawAxes();
    const spans = { Dark: [-180, dark], Medium: [dark, light], Light: [light, 183] };
    for (const [group, [from, to]] of Object.entries(spans)) {
      pen.fillStyle = this.data.colours[group];
      for (const [edge, faces] of this.bars) {
        const left = Math.max(x(from), x(edge) + 0.5);
        const right = Math.min(x(to), x(edge + BAR_DEGREES) - 0.5);
        // One face among thousands still gets a pixel or two.
        const tall = Math.max(2, y(0) - y(faces));
        if (right > left) pen.fillRect(left, y(0) - tall, right - left, tall);
      }
    }
  }

  at(pixelX) {
    const low = Math.floor(this.x.invert(pixelX) / BAR_DEGREES) * BAR_DEGREES;
    if (!this.bars.has(low)) return null;
    const high = low + BAR_DEGREES;
    return { text: `${low}° to ${high}°: ${counted(this.bars.get(low), "face")}`, pick: { kind: "bar", low, high } };
  }
}

class Scatter extends Plot {
  constructor(canvas, data) {
    const { steps } = data.methods.hl;
    const hues = [...data.points.hue, ...data.overrides.flatMap((each) => each.outline.map(([hue]) => hue))];
    const range = [Math.min(...hues) - 3, Math.max(...hues) + 3];
    super(canvas, range, [steps[0], steps.at(-1)], "Hue H* (°)", "Lightness L*", (hue) => (hue + 360) % 360);
    Object.assign(this, { data, along: "y" });
    this.paint(data.lasso);
  }

  // No point depends on a threshold, so a drag leaves this canvas alone.
  draw() {}

  paint(lasso) {
    const { pen, x, y } = this;
    const { points, overrides, colours } = this.data;
    const circle = (at, radius) => {
      pen.beginPath();
      pen.arc(x(points.hue[at]), y(points.lightness[at]), radius, 0, 2 * Math.PI);
    };
    this.drawAxes();
    const radius = points.row.length < 500 ? 3.8 : 2.6;
    Object.assign(pen, { strokeStyle: "#808a8f", lineWidth: 0.5 });
    points.colour.forEach((colour, at) => {
      circle(at, radius);
      pen.fillStyle = colour;
      pen.fill();
      pen.stroke();
    });
    pen.lineWidth = 1.5;
    for (const [marked, colour] of [[points.implausible, colours.Implausible], [points.caught, colours.override]]) {
      pen.strokeStyle = colour;
      for (const at of marked) {
        circle(at, radius + 1.5);
        pen.stroke();
      }
    }
    for (const { outline } of overrides) {
      this.trace(outline);
      pen.fillStyle = `${colours.override}30`;
      pen.fill();
      pen.stroke();
    }
    if (lasso) {
      this.trace(lasso);
      pen.strokeStyle = this.ink;
      pen.stroke();
    }
  }

  at(pixelX, pixelY) {
    const { row, hue, lightness } = this.data.points;
    const distances = row.map((_, at) => Math.hypot(this.x(hue[at]) - pixelX, this.y(lightness[at]) - pixelY));
    const at = distances.indexOf(Math.min(...distances));
    if (distances[at] > 8) return null;
    const text = `L* ${lightness[at].toFixed(1)}, H* ${((hue[at] + 360) % 360).toFixed(0)}°`;
    return { text, row: row[at], pick: { kind: "face", row: row[at] } };
  }
}
