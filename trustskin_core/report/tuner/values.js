// The view under valence or arousal. Its numbers mirror stats/continuous.py, and the browser tests
// hold the two equal. The faces then have one class, so a tally counts those that have both values.

const VALUE_METRICS = { ccc: "CCC", rmse: "RMSE", mean_error: "mean error" };
const MOMENTS = 5;
// A difference from everyone's figure gets the full colour at this share of everyone's RMSE.
const ERROR_REACH = 0.5;

const signed = (value) => rounded(value, 2);

// Each group's sums of the five moments. Those by rating come ready-made for each step.
function momentsOf(faces, name) {
  const sums = Array.from({ length: GROUPS.length + 1 }, () => new Float64Array(MOMENTS));
  const { truths, errors, outcome, "rated.moments": bySlot } = faces.columns;
  if (name === "rated") {
    bySlot.forEach((value, at) => (sums[faces.ratedGroups[Math.floor(at / MOMENTS)]][at % MOMENTS] += value));
    return sums;
  }
  const groups = faces.groups[name];
  for (let face = 0; face < faces.count; face++) {
    if (outcome[face]) continue;
    const own = sums[groups[face]];
    const truth = truths[face];
    const error = errors[face];
    own[0] += truth;
    own[1] += truth * truth;
    own[2] += error;
    own[3] += error * error;
    own[4] += truth * error;
  }
  return sums;
}

function errorsOf(sums, n) {
  if (!n) return { ccc: null, rmse: null, mean_error: null };
  const [truth, truthSquared, error, meanSquare, product] = sums.map((sum) => sum / n);
  const [covariance, squared] = [truthSquared - truth ** 2 + product - truth * error, Math.max(meanSquare, 0)];
  const ccc = ratio(2 * covariance, 2 * covariance + squared);
  return { ccc: ccc && clamp(ccc, [-1, 1]), rmse: Math.sqrt(squared), mean_error: error };
}

class ValueResults extends Results {
  get labels() {
    return Object.values(VALUE_METRICS);
  }

  get gapTitles() {
    return { ccc: "CCC gap", rmse: "RMSE gap", mean_error: "Mean error gap" };
  }

  get units() {
    return { cell: signed, gap: (gap) => rounded(gap, 3), ofGaps: "" };
  }

  cellOf(group) {
    return super.cellOf(group, null);
  }

  update() {
    const { faces, data } = this.tuner;
    const tallies = faces.tallies[this.name];
    if (this.made !== faces.made[this.name]) [this.made, this.sums] = [faces.made[this.name], momentsOf(faces, this.name)];
    const groups = GROUPS.map((_, at) => errorsOf(this.sums[at], tallies[at][0]));
    const everyone = errorsOf(this.sums[0].map((_, at) => total(this.sums.map((sums) => sums[at]))), total(tallies.map(([n]) => n)));
    const reach = ERROR_REACH * everyone.rmse || 1;
    const leads = {
      ccc: (score) => (score - everyone.ccc) / data.scales.reach,
      rmse: (score) => (everyone.rmse - score) / reach,
      mean_error: (score) => (Math.abs(everyone.mean_error) - Math.abs(score)) / reach,
    };
    say(this.corner, `${data.target}, over n`);
    this.rows.forEach(({ cells }, at) => {
      this.showSize(at);
      Object.keys(VALUE_METRICS).forEach((metric, column) => {
        const score = groups[at][metric];
        const shade = shadeOf(data.scales.difference, clamp(0.5 + leads[metric](score) / 2, [0, 1]));
        this.fill(cells[column], GROUPS[at], score, this.behind(at).at(-1), everyone[metric], shade);
      });
    });
    this.judge(Object.fromEntries(Object.keys(VALUE_METRICS).map((metric) => [metric, spread(groups.map((group) => group[metric]))])));
  }
}

class ValueGallery extends Gallery {
  constructor(parent, tuner) {
    super(parent, tuner);
    this.root.classList.add("of-values");
  }

  get outcomes() {
    return ["closest", "furthest"];
  }

  others() {
    this.turn(1);
  }

  listOf(test) {
    return { ordered: this.tuner.faces.columns.furthest.filter((face) => test(face)), note: ": the furthest first" };
  }

  drawGroups() {
    const { faces, method, data } = this.tuner;
    const [groups, { furthest, outcome }] = [faces.groups[method], faces.columns];
    const valued = (this.valued ??= furthest.filter((face) => !outcome[face]));
    say(this.title, `${capital(data.target)}: closest above, furthest below`);
    GROUPS.forEach((_, group) => {
      const about = method === "rated" && data.estimated ? "about " : "";
      say(this.headings[group], about + counted(whole(faces.tallies[method][group][0]), "face"));
      const size = (method === "rated" ? faces.seen : faces.tallies[method])[group][0];
      // Each row goes through its own half of the group, so that no face is in both.
      [Math.floor(size / 2), Math.ceil(size / 2)].forEach((half, row) => {
        const { tiles } = this.cells[2 * group + row];
        const first = (this.page % Math.max(1, Math.ceil(half / tiles.length))) * tiles.length;
        const [found, wanted] = [[], Math.min(half, first + tiles.length)];
        for (let at = 0; at < valued.length && found.length < wanted; at++) {
          const face = valued[row ? at : valued.length - 1 - at];
          if (groups[face] === group) found.push(face);
        }
        tiles.forEach((tile, at) => tile.put(found[first + at] ?? null));
      });
    });
  }
}
