// A Plotly chart that is updated in place. Streamlit's own is rebuilt whenever its figure changes.

const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a4fc9"];
const GUIDES = ["shapes", "annotations"];

function library(address) {
  return (window.plotlyLoaded ??= new Promise((onload, onerror) =>
    document.head.append(Object.assign(document.createElement("script"), { src: address, onload, onerror })),
  ));
}

function theme(root) {
  const { color: ink, backgroundColor: paper, fontFamily: family } = getComputedStyle(root);
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  const faded = (alpha) => `rgba(${ink.match(/[\d.]+/g).slice(0, 3)},${alpha})`;
  const [small, label] = [0.75, 0.875].map((size) => ({ color: faded(0.7), size: size * rem }));
  const axis = { gridcolor: faded(0.1), zerolinecolor: faded(0.1), tickfont: small, automargin: true };
  return {
    colorway: COLOURS,
    font: { ...small, family },
    title: { font: { color: ink, size: rem, weight: 700 }, subtitle: { font: { ...small, weight: 400 } } },
    legend: { font: { ...small, color: ink }, valign: "top" },
    paper_bgcolor: paper,
    plot_bgcolor: paper,
    margin: { pad: rem / 2 },
    hoverlabel: { bgcolor: paper, bordercolor: faded(0.2), font: { ...small, family } },
    xaxis: { ...axis, showgrid: false, zeroline: false, title: { font: label, standoff: 1.25 * rem } },
    yaxis: { ...axis, title: { font: label, standoff: 1.5 * rem } },
  };
}

class Chart {
  constructor(root, name) {
    this.root = root;
    this.plot = root.firstElementChild;
    this.name = name;
    new ResizeObserver(() => this.draw()).observe(root);
    // The root's colour has a transition, whose end is the only sign that the theme has changed.
    root.addEventListener("transitionend", (event) => event.target === root && this.draw());
  }

  async receive(data) {
    this.figure = data.figure;
    this.root.style.height = `${data.height}px`;
    this.root.ariaBusy = true;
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
    const { clientWidth: width, clientHeight: height } = this.root;
    const template = { layout: theme(this.root) };
    const wanted = JSON.stringify([width, height, template]) + this.figure;
    if (!width || wanted === this.drawn) return;
    const { data, layout: own } = JSON.parse(this.figure);
    const layout = { ...own, width, height, template };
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
    // Named one by one, since Plotly's usual set can send a chart to its cloud.
    return {
      displaylogo: false,
      modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d", fullscreen]],
      toImageButtonOptions: { filename: this.name },
    };
  }
}

export default function ({ parentElement, data }) {
  const root = parentElement.querySelector(".chart");
  (root.chart ??= new Chart(root, data.name)).receive(data);
}
