// The faces, and their groups under the rules. This mirrors tone/groups.py, and the browser tests
// hold the two equal. A rule is tried once on each slot's value, and the faces look the answer up.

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
    this.passing = new Uint8Array(this.count);
    this.classesOf = { ita: classes, hl: classes, ...(ratedClasses && { rated: ratedClasses }) };
    this.groups = Object.fromEntries(Object.keys(this.classesOf).map((name) => [name, new Uint8Array(this.count)]));
    this.tallies = {};
    this.made = {};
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

  regroup(settings, overrides) {
    const bounds = settingsOf(settings, "plausible.", "override.") + overrides.map(({ key }) => key);
    if (bounds !== this.made.held) this.hold(settings, overrides);
    this.made.held = bounds;
    for (const name in this.groups) {
      const rules = rulesOf(name, settings) + (name === "hl" ? bounds : "");
      if (rules !== this.made[name]) name === "rated" ? this.rate(settings) : this.group(name, settings, overrides);
      this.made[name] = rules;
    }
  }

  // Which faces pass a test on each of these measures.
  pass(tests) {
    const { passing, count } = this;
    passing.fill(1);
    for (const [measure, test] of Object.entries(tests)) {
      const [slots, passes] = [this.columns[measure], Uint8Array.from(this.columns[`${measure}.values`], test)];
      if (passes.includes(0)) for (let face = 0; face < count; face++) passing[face] &= passes[slots[face]];
    }
    return passing;
  }

  // What holds each face whatever its L*: the plausibility filter, or else the first override to match.
  hold(settings, overrides) {
    const { held, count } = this;
    held.fill(FREE);
    this.caught = overrides.map(() => 0);
    this.implausible = 0;
    if (settings["plausible.enabled"]) {
      const least = settings["plausible.min_chroma"];
      const passing = this.pass({ hue: between(settings["plausible.hue"]), chroma: (chroma) => chroma >= least });
      this.implausible = claim(held, passing, 0, IMPLAUSIBLE, count);
    }
    overrides.forEach(({ key }, at) => {
      const own = (name) => settings[`${key}.${name}`];
      if (!own("enabled")) return;
      const [descending, mostRG, mostGB] = ["descending", "max_r_minus_g", "max_g_minus_b"].map(own);
      const passing = this.pass({
        ...Object.fromEntries(["r", "g", "b", "hue"].map((measure) => [measure, between(own(measure))])),
        r_minus_g: (value) => value < mostRG,
        g_minus_b: (value) => value < mostGB,
        descending: (value) => value || !descending,
      });
      this.caught[at] = claim(held, passing, 1, FIRST_OVERRIDE + at, count);
    });
  }

  // A face on a threshold is Medium. A group's tally counts its faces by outcome.
  group(name, settings, overrides) {
    const { held, count } = this;
    const { measure } = METHODS[name];
    const [dark, light] = [settings[`${name}.dark`], settings[`${name}.light`]];
    const bySlot = Uint8Array.from(this.columns[`${measure}.values`], (value) => (value <= light) + (value < dark));
    const byHold = Int8Array.of(
      -1,
      name === "hl" || settings["ita.plausible"] ? GROUPS.length : -1,
      ...overrides.map(({ key }) => (name === "hl" ? GROUPS.indexOf(settings[`${key}.group`]) : -1)),
    );
    const [slots, outcomes, groups, width] = [this.columns[measure], this.columns.outcome, this.groups[name], this.unaudited + 1];
    const counts = new Uint32Array((GROUPS.length + 1) * width);
    for (let face = 0; face < count; face++) {
      const fixed = byHold[held[face]];
      const group = fixed < 0 ? bySlot[slots[face]] : fixed;
      groups[face] = group;
      counts[group * width + outcomes[face]]++;
    }
    this.tallies[name] = Array.from({ length: GROUPS.length + 1 }, (_, at) => counts.subarray(at * width, (at + 1) * width));
  }

  // A rated face counts even if it has no colour, so these tallies come ready-made for each step.
  // After guided rating they are sums of weights, and `seen` counts the faces that people rated.
  rate(settings) {
    const [dark, light] = [settings["rated.dark"], settings["rated.light"]];
    const { rated: slots, "rated.values": steps, "rated.tallies": weights, "rated.seen": counts } = this.columns;
    const [groups, width, unrated] = [this.groups.rated, counts.length / steps.length, GROUPS.length];
    const summed = (values, bySlot) => {
      const tallies = Array.from({ length: unrated + 1 }, () => new Float64Array(width));
      values.forEach((value, at) => (tallies[bySlot[Math.floor(at / width)]][at % width] += value));
      return tallies;
    };
    const byCuts = Uint8Array.from(steps, (step) => (step ? (step >= light) + (step > dark) : unrated));
    for (let face = 0; face < this.count; face++) groups[face] = byCuts[slots[face]];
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

// Give `holder` the free faces whose `passing` is `wanted`, and count them.
function claim(held, passing, wanted, holder, count) {
  let claimed = 0;
  for (let face = 0; face < count; face++) {
    if (passing[face] === wanted && held[face] === FREE) {
      held[face] = holder;
      claimed++;
    }
  }
  return claimed;
}
