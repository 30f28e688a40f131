// One method's group sizes, heatmap and gaps. Built once, then only their text and shade change.

const GAPS = { f1: "F1 gap", accuracy: "Accuracy gap", tpr: "TPR gap", eod: "Equal opp. gap" };
const COMPARED = 3;

function show(cell, value, digits) {
  cell.dataset.value = value;
  cell.textContent = value === null ? "" : value.toFixed(digits);
}

class Results {
  constructor(parent, data, name, pick) {
    const { groups } = data.methods[name];
    const table = element("table", "heatmap", parent);
    const heading = element("tr", "", table);
    element("th", "corner", heading);
    element("th", "size", heading, "faces");
    const labels = data.classes.length ? [...data.classes, null] : [];
    for (const label of labels) element("th", "", heading, label ?? "mean").title = label ?? "macro mean";
    this.thin = data.thinCell;
    this.rows = groups.slice(0, COMPARED).map((group) => {
      const row = element("tr", "", table);
      row.dataset.group = group;
      element("th", "group", row, group).style.borderColor = data.colours[group];
      const size = element("td", "size", row);
      const cells = labels.map((label) => {
        const button = element("button", "cell", element("td", "", row));
        button.onclick = () => pick({ kind: "cell", method: name, group, label });
        const [value, n] = [element("span", "value", button), element("small", "", button)];
        return { button, value, n, name: `${group}, ${label ?? "all"}` };
      });
      return { size, cells };
    });
    const gaps = element("dl", "gaps", parent);
    this.gaps = Object.entries(labels.length ? GAPS : {}).map(([gap, title]) => {
      const pair = element("div", "", gaps);
      element("dt", "", pair, title);
      const value = element("dd", "", pair);
      value.dataset.gap = gap;
      return value;
    });
  }

  update(tallies, metric) {
    const groups = tallies.slice(0, COMPARED).map(metricsOf);
    groups.forEach((group, at) => {
      const { size, cells } = this.rows[at];
      size.textContent = group.faces.toLocaleString("en");
      const values = [...group.perClass[metric], group.macro(metric)];
      const sizes = [...(metric === "precision" ? group.predicted : group.support), group.n];
      cells.forEach(({ button, value, n, name }, column) => {
        const [score, faces] = [values[column], sizes[column]];
        const solid = score !== null && faces >= this.thin;
        show(value, score, 2);
        n.textContent = score === null ? "" : faces.toLocaleString("en");
        button.title = `${name}: n = ${faces}`;
        button.className = solid ? "cell" : "cell thin";
        button.style.background = solid ? `hsl(189 50% ${96 - 76 * score}%)` : "";
        button.style.color = solid ? (score > 0.72 ? "#fff" : "#0c1a1d") : "";
      });
    });
    const gaps = gapsOf(groups);
    for (const value of this.gaps) show(value, gaps[value.dataset.gap], 3);
  }
}
