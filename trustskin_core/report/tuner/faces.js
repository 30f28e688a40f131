// The faces, and their groups under the rules. This mirrors tone/groups.py, and the browser tests
// hold the two equal. A rule is tried once on each slot's value, and the faces look the answer up.
// Only faces in a slot whose answer has changed are visited, since a pass over all would take a frame.

const GROUPS = ["Light", "Medium", "Dark"];
// Higher Monk steps are darker. With `sign`, every plot can have its dark end first.
const METHODS = {
  ita: { measure: "ita", unit: "ITA", sign: 1 },
  hl: { measure: "lightness", unit: "L*", sign: 1 },
  rated: { measure: "rated", unit: "Rated", sign: -1 },
};
const [FREE, IMPLAUSIBLE, FIRST_OVERRIDE] = [0, 1, 2];
const ARRAYS = { 2: Uint16Array, 4: Uint32Array, 8: Float64Array };

const between = ([low, high]) => (value) => low <= value && value <= high;
const plottedHue = (hue) => (hue > 240 ? hue - 360 : hue);
const settingsOf = (settings, ...starts) =>
  JSON.stringify(Object.entries(settings).filter(([key]) => starts.some((start) => key.startsWith(start))).sort());

// All that a method's groups depend on.
const rulesOf = (name, settings) =>
  name === "hl"
    ? settingsOf(settings, "hl.", "plausible.", "override.")
    : settingsOf(settings, `${name}.`, ...(settings[`${name}.plausible`] ? ["plausible."] : []));

// As `exploratory_methods` in tone/rules.py. An override is the published one by its bounds, not its name.
function isExploratory(name, settings, { published, overrides }) {
  const same = (start, own = start) =>
    Object.entries(published).every(([key, value]) => !key.startsWith(start) || `${value}` === `${settings[own + key.slice(start.length)]}`);
  const applied = overrides.filter(({ key }) => settings[`${key}.enabled`]);
  const filtered = name === "hl" || settings[`${name}.plausible`];
  const overridden = name !== "hl" || (applied.length === 1 && same("override.brown.", `${applied[0].key}.`));
  return !(same(`${name}.dark`) && same(`${name}.light`) && (!filtered || same("plausible.")) && overridden);
}

class Faces {
  constructor(buffer, { layout, classes, ratedClasses }) {
    this.columns = Object.fromEntries(
      Object.entries(layout).map(([name, [size, start, length]]) => [name, new ARRAYS[size](buffer, start, length)]),
    );
    Object.assign(this, { classes, count: this.columns.outcome.length, unaudited: classes.length ** 2 });
    this.held = new Uint16Array(this.count);
    this.everyone = new Uint32Array(this.count).map((_, face) => face);
    this.classesOf = { ita: classes, hl: classes, ...(ratedClasses && { rated: ratedClasses }) };
    this.groups = Object.fromEntries(Object.keys(this.classesOf).map((name) => [name, new Uint8Array(this.count)]));
    Object.assign(this, { tallies: {}, counts: {}, made: {}, slotted: {}, answers: {} });
  }

  value(measure, face) {
    return this.columns[`${measure}.values`][this.columns[measure][face]];
  }

  range(measure) {
    const values = this.columns[`${measure}.values`];
    return [values[0], values.at(-1)];
  }

  colour(face) {
    return `rgb(${["r", "g", "b"].map((channel) => Math.round(this.value(channel, face)))})`;
  }

  // The true and the predicted class, or nothing if the face is not audited.
  answer(face) {
    const [outcome, { classes }] = [this.columns.outcome[face], this];
    return outcome === this.unaudited ? [] : [Math.floor(outcome / classes.length), outcome % classes.length].map((at) => classes[at]);
  }

  wrong(face) {
    const outcome = this.columns.outcome[face];
    return outcome !== this.unaudited && outcome % (this.classes.length + 1) !== 0;
  }

  // The faces of each slot.
  bySlot(measure) {
    return (this.slotted[measure] ??= sortBySlot(this.columns[measure], this.columns[`${measure}.values`].length));
  }

  // Try a rule on each slot. This gives the faces of those whose answer has changed, and the change.
  retry(rule, measure, test) {
    const [values, changed] = [this.columns[`${measure}.values`], []];
    const answers = (this.answers[`${rule} ${measure}`] ??= new Uint8Array(values.length));
    for (let slot = 0; slot < values.length; slot++) {
      const by = test(values[slot]) - answers[slot];
      if (by) changed.push({ faces: this.bySlot(measure)[slot], by });
      answers[slot] += by;
    }
    return changed;
  }

  regroup(settings, overrides) {
    const keys = JSON.stringify(overrides.map(({ key }) => key));
    const bounds = settingsOf(settings, "plausible.", "override.") + keys;
    const afresh = keys !== this.made.keys;
    if (afresh) this.reset(overrides);
    const reheld = bounds === this.made.held ? new Uint32Array() : this.bound(settings, overrides, afresh);
    Object.assign(this.made, { keys, held: bounds });
    for (const name in this.groups) {
      const rules = rulesOf(name, settings) + (name === "hl" ? bounds : "");
      if (rules !== this.made[name]) name === "rated" ? this.rate(settings) : this.group(name, settings, overrides, reheld);
      this.made[name] = rules;
    }
  }

  // `failed` has the number of bounds that each face fails: of the filter, and then of each override.
  reset(overrides) {
    this.held.fill(FREE);
    this.answers = {};
    this.made = {};
    this.groups.rated?.fill(0);
    this.failed = Array.from({ length: 1 + overrides.length }, () => new Uint8Array(this.count));
    this.holding = new Int32Array(FIRST_OVERRIDE + overrides.length);
    this.implausibleByIta = new Int32Array(this.columns["ita.values"].length);
  }

  // Apply the filter and the overrides, and give the faces whose holder has changed.
  bound(settings, overrides, afresh) {
    const [filtering, least, hue] = ["enabled", "min_chroma", "hue"].map((name) => settings[`plausible.${name}`]);
    const filter = filtering ? { hue: between(hue), chroma: (chroma) => chroma >= least } : { hue: () => true, chroma: () => true };
    const rules = overrides.map(({ key }) => {
      const own = (name) => settings[`${key}.${name}`];
      const [enabled, descending, mostRG, mostGB] = ["enabled", "descending", "max_r_minus_g", "max_g_minus_b"].map(own);
      return {
        ...Object.fromEntries(["r", "g", "b", "hue"].map((measure) => [measure, between(own(measure))])),
        r_minus_g: (value) => value < mostRG,
        g_minus_b: (value) => value < mostGB,
        descending: (value) => enabled && (value || !descending),
      };
    });
    const changed = [filter, ...rules].flatMap((tests, rule) =>
      Object.entries(tests).flatMap(([measure, test]) =>
        this.retry(rule, measure, (value) => !test(value)).map(({ faces, by }) => addAt(this.failed[rule], faces, by)),
      ),
    );
    const reheld = this.hold(afresh ? this.everyone : inOrder(changed, this.count));
    [this.implausible, ...this.caught] = this.holding.subarray(IMPLAUSIBLE);
    return reheld;
  }

  // What holds each face whatever its L*: the plausibility filter, or else the first override to match.
  hold(faces) {
    const { held, failed, holding, implausibleByIta } = this;
    const [slots, reheld] = [this.columns.ita, []];
    for (let at = 0; at < faces.length; at++) {
      const face = faces[at];
      let holder = failed[0][face] ? IMPLAUSIBLE : FREE;
      for (let rule = 1; holder === FREE && rule < failed.length; rule++) if (!failed[rule][face]) holder = IMPLAUSIBLE + rule;
      if (holder === held[face]) continue;
      implausibleByIta[slots[face]] += (holder === IMPLAUSIBLE) - (held[face] === IMPLAUSIBLE);
      holding[held[face]]--;
      holding[holder]++;
      held[face] = holder;
      reheld.push(face);
    }
    return new Uint32Array(reheld);
  }

  // A face on a threshold is Medium. A group's tally counts its faces by outcome.
  group(name, settings, overrides, reheld) {
    const { measure } = METHODS[name];
    const [dark, light] = [settings[`${name}.dark`], settings[`${name}.light`]];
    const crossed = this.retry(name, measure, (value) => (value <= light) + (value < dark)).map(({ faces }) => faces);
    const byHold = Int8Array.of(
      -1,
      name === "hl" || settings["ita.plausible"] ? GROUPS.length : -1,
      ...overrides.map(({ key }) => (name === "hl" ? GROUPS.indexOf(settings[`${key}.group`]) : -1)),
    );
    const [groups, width] = [this.groups[name], this.unaudited + 1];
    const afresh = `${byHold}` !== this.made[`${name} by hold`];
    this.made[`${name} by hold`] = `${byHold}`;
    if (afresh) {
      // Everyone starts in the first group, and moves from there.
      groups.fill(0);
      this.counts[name] = countOf(this.columns.outcome, (GROUPS.length + 1) * width);
      this.tallies[name] = Array.from({ length: GROUPS.length + 1 }, (_, at) => this.counts[name].subarray(at * width, (at + 1) * width));
    }
    for (const faces of afresh ? [this.everyone] : [...crossed, reheld]) this.move(faces, name, byHold);
  }

  move(faces, name, byHold) {
    const { measure } = METHODS[name];
    const [slots, outcomes, bySlot] = [this.columns[measure], this.columns.outcome, this.answers[`${name} ${measure}`]];
    const [held, groups, counts, width] = [this.held, this.groups[name], this.counts[name], this.unaudited + 1];
    for (let at = 0; at < faces.length; at++) {
      const face = faces[at];
      const fixed = byHold[held[face]];
      const group = fixed < 0 ? bySlot[slots[face]] : fixed;
      counts[groups[face] * width + outcomes[face]]--;
      counts[group * width + outcomes[face]]++;
      groups[face] = group;
    }
  }

  // A rated face counts even if it has no colour, so these tallies come ready-made for each step.
  // After guided rating they are sums of weights, and `seen` counts the faces that people rated.
  rate(settings) {
    const [dark, light] = [settings["rated.dark"], settings["rated.light"]];
    const { "rated.values": steps, "rated.tallies": weights, "rated.seen": counts } = this.columns;
    const [groups, width, unrated] = [this.groups.rated, counts.length / steps.length, GROUPS.length];
    const summed = (values, bySlot) => {
      const tallies = Array.from({ length: unrated + 1 }, () => new Float64Array(width));
      values.forEach((value, at) => (tallies[bySlot[Math.floor(at / width)]][at % width] += value));
      return tallies;
    };
    const cut = (step) => (step ? (step >= light) + (step > dark) : unrated);
    for (const { faces, by } of this.retry("rated", "rated", cut)) addAt(groups, faces, by);
    const byCuts = Uint8Array.from(steps, cut);
    this.seen = summed(counts, byCuts);
    // A group in which nobody was rated would consist of the helper's guesses alone.
    this.ratedGroups = byCuts.map((group) => (total(this.seen[group]) ? group : unrated));
    this.tallies.rated = summed(weights, this.ratedGroups);
    for (const tally of this.tallies.rated.slice(0, unrated)) settle(tally, this.tallies.rated[unrated], this.classesOf.rated.length);
    this.squares = this.columns["rated.products"] && this.squaredWeights();
  }

  // Each group's sum of squared weights by outcome. A face's weight is the sum of those at the group's steps.
  squaredWeights() {
    const { ratedGroups: groups, tallies } = this;
    const classes = this.classesOf.rated.length;
    const squares = tallies.rated.map(({ length }) => new Float64Array(length));
    this.columns["rated.products"].forEach((product, at) => {
      const group = groups[at % groups.length];
      if (group === groups[Math.floor(at / groups.length) % groups.length]) squares[group][Math.floor(at / groups.length ** 2)] += product;
    });
    // What `settle` took from a group as a trace no longer counts in it.
    return squares.map((own, group) => {
      const { support } = metricsOf(tallies.rated[group], classes);
      return own.map((square, outcome) => (support[Math.floor(outcome / classes)] ? square : 0));
    });
  }

  // The share of the faces rated Dark that a method calls Dark, and the reverse. This mirrors
  // thresholds/dark_group.py, but counts the ratings only up to `enough`.
  darkGroup(name, enough) {
    const { "counted.faces": faces, "counted.slots": slots, "counted.people": people, "counted.weights": weights } = this.columns;
    const { ratedGroups, count } = this;
    const [groups, dark] = [this.groups[name], GROUPS.indexOf("Dark")];
    const sides = [0, 1].map(() => ({ weight: 0, people: new Set() }));
    const add = (side, at) => {
      side.weight += weights[at];
      if (side.people.size < enough) side.people.add(people[at]);
    };
    let both = 0;
    for (let at = 0; at < faces.length; at++) {
      const byRating = ratedGroups[slots[at]] === dark;
      const byColour = faces[at] < count && groups[faces[at]] === dark;
      if (byRating) add(sides[0], at);
      if (byColour) add(sides[1], at);
      if (byRating && byColour) both += weights[at];
    }
    return sides.map((side) => ({ value: ratio(both, side.weight), ratings: side.people.size }));
  }

  where(test) {
    const found = [];
    for (let face = 0; face < this.count; face++) if (test(face)) found.push(face);
    return found;
  }
}

function countOf(values, length) {
  const counts = new Uint32Array(length);
  for (let at = 0; at < values.length; at++) counts[values[at]]++;
  return counts;
}

function sortBySlot(slots, length) {
  const [sorted, counts, next] = [new Uint32Array(slots.length), countOf(slots, length), new Uint32Array(length)];
  for (let slot = 1; slot < length; slot++) next[slot] = next[slot - 1] + counts[slot - 1];
  const bySlot = Array.from(next, (start, slot) => sorted.subarray(start, start + counts[slot]));
  for (let face = 0; face < slots.length; face++) sorted[next[slots[face]]++] = face;
  return bySlot;
}

// The faces of several lists, each once. In their order, the columns are read several times faster.
function inOrder(lists, count) {
  const [listed, found] = [new Uint8Array(count), new Uint32Array(Math.min(count, total(lists.map(({ length }) => length))) + 1)];
  for (const faces of lists) for (let at = 0; at < faces.length; at++) listed[faces[at]] = 1;
  let length = 0;
  for (let face = 0; face < count; face++) {
    found[length] = face;
    length += listed[face];
  }
  return found.subarray(0, length);
}

function addAt(values, faces, by) {
  for (let at = 0; at < faces.length; at++) values[faces[at]] += by;
  return faces;
}
