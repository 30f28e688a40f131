// One method's group sizes, heatmap and gaps. Built once, then only their text and shade change.

const GAPS = { f1: "F1 gap", accuracy: "Accuracy gap", tpr: "TPR gap", eod: "Equal opp. gap" };
const METRIC_NAMES = { precision: "precision", recall: "recall", f1: "F1" };
const UNTESTED = ["Not tested", "Under these rules the gap has not been tested, so it could be chance."];

function say(node, text) {
  // A text node that is kept needs less layout than a new one.
  if (node.textContent === text) return;
  if (text && node.firstChild) node.firstChild.data = text;
  else node.textContent = text;
}

function show(cell, value, format) {
  cell.dataset.value = value;
  say(cell, value === null ? "" : format(value));
}

// How far a figure is from that under the pinned rules, if both are known. The style sheet shows it.
function showChange(node, value, pinned, format) {
  const size = value === null || (pinned ?? null) === null ? "" : format(Math.abs(value - pinned));
  const change = size && (!/[1-9]/.test(size) ? "±0" : (value > pinned ? "+" : "−") + size);
  if (node.dataset.change !== change) node.dataset.change = change;
}

// The colour at a place from 0 to 1 on a scale of three stops.
function shadeOf(scale, place) {
  const [from, to] = place < 0.5 ? scale : scale.slice(1);
  return `color-mix(in srgb, ${to[1]} ${Math.round((100 * (place - from[0])) / (to[0] - from[0]))}%, ${from[1]})`;
}

// How well a method's Dark group matches the ratings. It keeps to one line, so that no plot moves.
class Match {
  constructor(parent, tuner, name) {
    Object.assign(this, { tuner, name, root: element("div", "match", parent) });
    const wordings = [
      [" of rated Dark is caught", "Of the faces that people rated Dark, the share in this method's Dark group"],
      [" of its Dark is rated Dark", "Of this method's Dark group, the share that people rated Dark"],
    ];
    this.shares = (name === "rated" ? [] : wordings).map(([words, title]) => {
      const share = Object.assign(element("span", "", this.root), { title });
      const value = element("b", "", share);
      share.append(words);
      return { value, few: element("small", "", share) };
    });
  }

  update() {
    const { faces, data } = this.tuner;
    if (this.name === "rated") {
      const seen = total(faces.seen.slice(0, GROUPS.length).map(total));
      return say(this.root, data.estimated ? `Estimated from ${counted(seen, "face")} that people rated` : "");
    }
    const made = faces.made[this.name] + faces.made.rated;
    if (made === this.made) return;
    this.made = made;
    faces.darkGroup(this.name, data.fewRatings).forEach(({ value, ratings }, at) => {
      const share = this.shares[at];
      share.value.dataset.value = value;
      say(share.value, value === null ? "–" : `${rounded(100 * value, 0)}%`);
      say(share.few, ratings < data.fewRatings ? ` (${counted(ratings, "rating")})` : "");
    });
  }
}

class Results {
  constructor(parent, tuner, name) {
    const [{ colours }, classes] = [tuner.data, tuner.faces.classesOf[name]];
    Object.assign(this, { tuner, name, classes });
    const table = element("table", "heatmap", element("div", "across", parent));
    const heading = element("tr", "", table);
    this.corner = Object.assign(element("th", "corner", heading), { colSpan: 2 });
    const { labels } = this;
    this.headings = labels.map((label) => element("th", "", heading, label ?? "mean"));
    this.rows = GROUPS.map((group) => {
      const row = element("tr", "", table);
      row.dataset.group = group;
      element("th", "group", row, group).style.borderColor = colours[group];
      const size = Object.assign(element("td", "size", row), { title: "Faces" });
      const cells = labels.map((label) => {
        const button = element("button", "cell", element("td", "", row));
        button.onclick = () => tuner.pick(this.cellOf(group, label), name);
        return { button, value: element("span", "value", button), n: element("small", "", button), label };
      });
      return { size, cells };
    });
    const gaps = element("dl", "gaps", parent);
    this.gaps = Object.entries(labels.length ? this.gapTitles : {}).map(([gap, title]) => {
      const box = element("div", "", gaps);
      element("dt", "", box, title);
      const said = element("dd", "", box);
      const figure = element("div", "figure", said);
      const value = element("b", "", figure);
      value.dataset.gap = gap;
      element("small", "", figure, this.units.ofGaps);
      return { gap, box, figure, value, standing: element("div", "standing", said) };
    });
  }

  // The heatmap's columns. The last, which is null, is the mean of the others.
  get labels() {
    const { classes, tuner } = this;
    return classes.length ? [...classes.filter((name) => name !== tuner.data.noAnswer), null] : [];
  }

  get gapTitles() {
    return GAPS;
  }

  // As output/units.py has them: a rate in percent, and a gap in points.
  get units() {
    return { cell: (rate) => `${rounded(100 * rate, 0)}%`, gap: (gap) => rounded(100 * gap, 1), ofGaps: " points" };
  }

  get pinned() {
    return this.tuner.data.pinned?.figures[this.name];
  }

  // The faces behind each column of a group's row. After guided rating they are worth fewer.
  behind(group, byPrediction) {
    const { faces } = this.tuner;
    const columns = (tally) => {
      const { predicted, support, n } = metricsOf(tally, this.classes.length);
      return [...(byPrediction ? predicted : support), n];
    };
    const squares = this.name === "rated" && faces.squares && columns(faces.squares[group]);
    return columns(faces.tallies[this.name][group]).map((count, at) => ({ count: whole(count), worth: worthOf(count, squares ? squares[at] : count) }));
  }

  showSize(group) {
    const [{ size }, count] = [this.rows[group], whole(total(this.tuner.faces.tallies[this.name][group]))];
    say(size, withCommas(count));
    showChange(size, count, this.pinned?.sizes[GROUPS[group]], withCommas);
  }

  cellOf(group, label) {
    const { faces, data } = this.tuner;
    const [side, code] = [data.metric === "precision" ? 1 : 0, GROUPS.indexOf(group)];
    const [groups, outcomes, size] = [faces.groups[this.name], faces.columns.outcome, data.classes.length];
    const wanted = Array.from({ length: faces.unaudited }, (_, outcome) =>
      label === null || data.classes[side ? outcome % size : Math.floor(outcome / size)] === label,
    );
    const where = this.name === "rated" && data.estimated ? `that people rated ${group}` : `in ${group} by ${data.titles[this.name]}`;
    return {
      what: `${where}${label === null ? "" : `, ${side ? "read as" : "labelled"} ${label}`}`,
      test: (face) => groups[face] === code && wanted[outcomes[face]],
    };
  }

  update() {
    const { faces, data } = this.tuner;
    const [{ metric, scales }, { classes }] = [data, this];
    const tallies = faces.tallies[this.name];
    const groups = tallies.slice(0, GROUPS.length).map((tally) => metricsOf(tally, classes.length));
    const scoresOf = (group) => [...group.perClass[metric], group.macro(metric)];
    const everyone = scoresOf(metricsOf(tallies[0].map((_, at) => total(tallies.map((tally) => tally[at]))), classes.length));
    say(this.corner, classes.length ? `${METRIC_NAMES[metric]}, over n` : "");
    groups.forEach((group, at) => {
      this.showSize(at);
      const [values, sizes] = [scoresOf(group), this.behind(at, metric === "precision")];
      for (const [across, cell] of this.rows[at].cells.entries()) {
        const column = cell.label === null ? classes.length : classes.indexOf(cell.label);
        // A class that is predicted but is nobody's label has no recall in any group.
        this.headings[across].hidden = cell.button.parentNode.hidden = cell.label !== null && everyone[column] === null;
        const score = values[column];
        const place = data.shade === "value" ? score : clamp(0.5 + (score - everyone[column]) / (2 * scales.reach), [0, 1]);
        this.fill(cell, GROUPS[at], score, sizes[column], everyone[column], shadeOf(scales[data.shade], place));
      }
    });
    this.judge(gapsOf(groups));
  }

  fill({ button, value, n, label }, group, score, { count, worth }, everyone, shade) {
    const [solid, format] = [score !== null && worth >= this.tuner.data.thinCell, this.units.cell];
    show(value, score, format);
    say(n, score === null ? "" : withCommas(count));
    const faces = worth < count ? `n is about ${count}, from ratings worth ${worth} faces` : `n = ${count}`;
    button.title = `${group}, ${label ?? "macro mean"}: ${faces}. Everyone: ${everyone === null ? "undefined" : format(everyone)}`;
    button.className = solid ? "cell" : "cell thin";
    button.style.background = solid ? shade : "";
    button.style.color = solid ? "#000" : "";
  }

  judge(gaps) {
    const { data, settings } = this.tuner;
    const rules = rulesOf(this.name, settings);
    const verdicts = data.tested.find((each) => rulesOf(this.name, each.settings) === rules)?.verdicts[this.name];
    for (const { gap, box, figure, value, standing } of this.gaps) {
      const [words, verdict] = verdicts?.[gap] ?? UNTESTED;
      show(value, gaps[gap], this.units.gap);
      showChange(figure, gaps[gap], this.pinned?.gaps[gap], this.units.gap);
      say(standing, gaps[gap] === null ? "" : words);
      standing.dataset.words = words;
      box.title = verdict;
    }
  }
}
