// A Plotly chart that is updated in place. Streamlit's own is rebuilt whenever its figure changes.

const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a4fc9"];
const GUIDES = ["shapes", "annotations"];
// Of a figure's top margin, this much is for its title and subtitle. Here they are text that can wrap.
const HEADING = 58;
// Figures are drawn for white paper, with style.py's INK and PAPER.
const [INK, PAPER] = ["#1b2528", "#fff"];
// WCAG asks for 3 and 4.5. The rest allows for shaded bands behind the text.
const [MARK_CONTRAST, TEXT_CONTRAST] = [3.5, 5.5];

function library(address) {
  return (window.plotlyLoaded ??= new Promise((onload, onerror) =>
    document.head.append(Object.assign(document.createElement("script"), { src: address, onload, onerror })),
  ));
}

const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

// Red, green and blue, after painting each colour over the one before. The last has this opacity.
function painted(colours, opacity = 1) {
  colours.forEach((colour, at) => {
    Object.assign(pen, { fillStyle: colour, globalAlpha: at === colours.length - 1 ? opacity : 1 });
    pen.fillRect(0, 0, 1, 1);
  });
  return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
}

function luminance(channels) {
  const [red, green, blue] = channels.map((each) => ((each / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

// Moves colours towards the theme's ink until they stand out from its paper. Skin keeps its colour.
function suit({ data, layout }, { color: ink, backgroundColor: paper }) {
  const ground = luminance(painted([paper]));
  const dark = ground < 0.5;
  const clear = (colour, least) => {
    if (colour === INK || colour === PAPER) return colour === INK ? ink : paper;
    for (let share = 0; share < 1; share += 0.05) {
      const mixed = painted([paper, colour, ink], share);
      const contrast = (luminance(mixed) + 0.05) / (ground + 0.05);
      if (Math.max(contrast, 1 / contrast) >= least) return share ? `rgb(${mixed})` : colour;
    }
    return ink;
  };
  const mend = (part, least) => {
    if (part?.color) part.color = Array.isArray(part.color) ? part.color.map((each) => clear(each, least)) : clear(part.color, least);
  };
  for (const note of layout.annotations ?? []) {
    mend(note.font, TEXT_CONTRAST);
    if (note.bgcolor === PAPER) note.bgcolor = paper;
  }
  for (const trace of data) {
    // A translucent heatmap's text stands on the paper.
    if (trace.colorscale?.[0][1].startsWith("rgba")) mend(trace.textfont, TEXT_CONTRAST + 2);
    if (!dark) continue;
    const ofSkin = trace.type !== "bar" && Array.isArray(trace.marker?.color);
    if (ofSkin) trace.marker.line = { color: `rgb(${painted([paper, ink], 0.75)})`, width: 0.8 };
    const marks = ofSkin ? [] : [trace.marker, trace.marker?.line];
    for (const part of [...marks, trace.line, trace.error_x, trace.error_y]) mend(part, MARK_CONTRAST);
  }
}

function theme(root) {
  const { color: ink, backgroundColor: paper, fontFamily: family } = getComputedStyle(root);
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  const faded = (alpha) => `rgba(${ink.match(/[\d.]+/g).slice(0, 3)},${alpha})`;
  const [small, label] = [0.8, 0.875].map((size) => ({ color: faded(0.8), size: size * rem }));
  const axis = { gridcolor: faded(0.1), zerolinecolor: faded(0.1), tickfont: small, automargin: true };
  return {
    colorway: COLOURS,
    font: { ...small, family },
    title: { font: { color: ink, weight: 700 }, subtitle: { font: { ...small, weight: 400 } } },
    legend: { font: { ...small, color: ink }, valign: "top" },
    paper_bgcolor: paper,
    plot_bgcolor: paper,
    margin: { pad: rem / 2 },
    hoverlabel: { bgcolor: paper, bordercolor: faded(0.2), font: { ...small, family } },
    xaxis: { ...axis, showgrid: false, zeroline: false, title: { font: label, standoff: 0.6 * rem } },
    yaxis: { ...axis, title: { font: label, standoff: 0.8 * rem } },
  };
}

class Chart {
  constructor(root, name) {
    this.root = root;
    [this.title, this.subtitle, this.plot] = root.children;
    this.name = name;
    new ResizeObserver(() => this.draw()).observe(root);
    // The root's colour has a transition, whose end is the only sign that the theme has changed.
    root.addEventListener("transitionend", (event) => event.target === root && this.draw());
  }

  async receive(data) {
    this.figure = data.figure;
    this.root.style.height = `${data.height}px`;
    this.root.ariaBusy = true;
    this.root.ariaLabel = data.title || this.name.replaceAll("-", " ");
    this.title.textContent = data.title;
    this.subtitle.textContent = data.subtitle;
    await library(data.library);
    this.draw();
  }

  draw() {
    if (!window.Plotly) return;
    if (!this.root.isConnected) {
      this.drawn = this.unguided = null;
      return Plotly.purge(this.plot);
    }
    this.root.ariaBusy = false;
    const { clientWidth: width, clientHeight: height } = this.plot;
    const template = { layout: theme(this.root) };
    const wanted = JSON.stringify([width, height, template]) + this.figure;
    if (!width || wanted === this.drawn) return;
    const { data, layout: own } = JSON.parse(this.figure);
    suit({ data, layout: own }, getComputedStyle(this.root));
    const layout = { ...own, width, height, template, title: {} };
    if (own.title?.text) layout.margin = { ...own.margin, t: Math.max(own.margin.t - HEADING, 10) };
    const unguided = JSON.stringify([data, { ...layout, ...Object.fromEntries(GUIDES.map((kind) => [kind, own[kind]?.length])) }]);
    const onlyGuidesMoved = unguided === this.unguided && own.yaxis?.range;
    [this.drawn, this.unguided] = [wanted, unguided];
    if (onlyGuidesMoved) this.moveGuides(own);
    else Plotly.react(this.plot, data, layout, (this.config ??= this.buttons()));
  }

  // Told that a line has moved, Plotly draws every point again. Told of its opacity, only the line.
  moveGuides(layout) {
    const edits = {};
    for (const kind of GUIDES) {
      this.plot.layout[kind] = layout[kind];
      layout[kind]?.forEach((guide, at) => (edits[`${kind}[${at}].opacity`] = guide.opacity ?? 1));
    }
    Plotly.relayout(this.plot, edits);
  }

  buttons() {
    const click = () => (document.fullscreenElement ? document.exitFullscreen() : this.root.requestFullscreen());
    const fullscreen = { name: "Fullscreen", title: "Fullscreen", icon: Plotly.Icons.autoscale, click };
    const picture = { name: "Download", title: "Download as a PNG", icon: Plotly.Icons.camera, click: () => this.download() };
    // Named one by one, since Plotly's usual set can send a chart to its cloud.
    return { displaylogo: false, modeBarButtons: [[picture, "zoom2d", "pan2d", "resetScale2d", fullscreen]] };
  }

  // The picture has the title and the subtitle in it.
  download() {
    const { title, margin } = JSON.parse(this.figure).layout;
    const { clientWidth: width, clientHeight: height } = this.root;
    const layout = { ...this.plot.layout, title, margin };
    Plotly.downloadImage({ data: this.plot.data, layout }, { filename: this.name, width, height });
  }
}

export default function ({ parentElement, data }) {
  const root = parentElement.querySelector(".chart");
  (root.chart ??= new Chart(root, data.name)).receive(data);
}
