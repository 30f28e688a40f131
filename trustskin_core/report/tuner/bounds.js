// The bounds of each override and of the plausibility filter, one rule at a time.

// A track runs over the whole numbers of `usual`, and then has one more stop that is wide open.
const OVERRIDE_TRACKS = {
  r: { label: "R", usual: [0, 255] },
  g: { label: "G", usual: [0, 255] },
  b: { label: "B", usual: [0, 255] },
  hue: { label: "Hue", usual: [0, 120], open: 360 },
  max_r_minus_g: { label: "R − G <", usual: [0, 120], open: 256 },
  max_g_minus_b: { label: "G − B <", usual: [0, 120], open: 256 },
};
const FILTER_TRACKS = {
  hue: { label: "Hue", usual: [0, 180], open: 360 },
  min_chroma: { label: "Chroma ≥", usual: [0, 30] },
};

class Track {
  constructor(parent, tuner, rule, name, { label, usual, open }) {
    Object.assign(this, { tuner, key: `${rule.key}.${name}`, enabled: `${rule.key}.enabled`, open, least: name.startsWith("min") });
    this.usual = Array.from({ length: usual[1] - usual[0] + 1 }, (_, at) => usual[0] + at);
    element("span", "", parent, label);
    this.track = element("div", "track", parent);
    this.track.dataset.key = this.key;
    const ends = this.values.length === 2 ? [" from", " to"] : [""];
    this.inputs = ends.map((end, at) => {
      const input = Object.assign(element("input", "", this.track), { type: "range", min: 0, ariaLabel: `${rule.name} ${label}${end}` });
      input.oninput = () => this.move(at);
      input.onchange = () => tuner.send();
      input.onpointerdown = () => {
        tuner.hold();
        for (const type of ["pointerup", "pointercancel"]) window.addEventListener(type, () => tuner.release(), { once: true });
      };
      input.addEventListener("keydown", (event) => event.key in KEY_STEPS && event.stopPropagation());
      return input;
    });
    this.shown = element("output", "", parent);
  }

  get values() {
    return [this.tuner.settings[this.key]].flat();
  }

  move(at) {
    const { values } = this;
    const value = this.stops[this.inputs[at].valueAsNumber];
    if (values.length === 2) values[at] = at ? Math.max(value, values[0]) : Math.min(value, values[1]);
    this.tuner.set(this.key, values.length === 2 ? values : value, "hl");
    this.inputs[at].value = this.stops.indexOf(this.values[at]);
  }

  draw() {
    const { values, inputs } = this;
    if (!values.every((value) => this.stops?.includes(value))) {
      this.stops = [...new Set([...this.usual, ...values, this.open ?? 0])].sort((one, other) => one - other);
    }
    const last = this.stops.length - 1;
    const places = values.map((value) => this.stops.indexOf(value));
    inputs.forEach((input, at) =>
      Object.assign(input, { max: last, value: places[at], ariaValueText: values[at], disabled: !this.tuner.settings[this.enabled] }),
    );
    // Where two thumbs meet, the one with room to move is on top.
    inputs[0].style.zIndex = places[0] > last / 2 ? 1 : "";
    const [from, to] = values.length === 2 ? places : this.least ? [places[0], last] : [0, places[0]];
    this.track.style.cssText = `--from: ${(100 * from) / last}%; --to: ${(100 * to) / last}%`;
    say(this.shown, values.length === 1 && values[0] === this.open ? "any" : values.join("–"));
  }
}

class Bounds {
  constructor(parent, tuner, chosen) {
    const { overrides, colours } = tuner.data;
    this.tuner = tuner;
    this.rules = [
      ...overrides.map((override, at) => ({ ...override, holder: FIRST_OVERRIDE + at })),
      { name: "implausible", key: "plausible", colour: colours.Implausible, holder: IMPLAUSIBLE },
    ];
    const root = element("section", "bounds", parent);
    const chips = element("div", "chips", root);
    this.chips = this.rules.map((rule) => {
      const chip = element("span", "chip", chips);
      chip.style.setProperty("--colour", rule.colour);
      chip.dataset.rule = rule.key;
      const name = Object.assign(button(chip, rule.name, () => this.choose(rule)), { title: "Show its bounds" });
      const count = Object.assign(button(chip, "", () => this.open(rule), "count"), { title: "Show these faces" });
      return { name, count };
    });
    this.form = element("div", "form", root);
    this.choose(this.rules.find(({ key }) => key === chosen) ?? this.rules[0]);
  }

  choose(rule) {
    const { tuner } = this;
    const filter = rule.holder === IMPLAUSIBLE;
    this.chosen = rule.key;
    this.form.replaceChildren();
    this.form.style.setProperty("--colour", rule.colour);
    const row = element("div", "switches", this.form);
    const switches = filter
      ? { "plausible.enabled": "Set aside what is outside", "ita.plausible": "in ITA too" }
      : { [`${rule.key}.enabled`]: `Send to ${tuner.settings[`${rule.key}.group`]}`, [`${rule.key}.descending`]: "only if R > G > B" };
    this.switches = Object.entries(switches).map(([key, text]) => {
      const label = element("label", "", row);
      const input = Object.assign(element("input", "", label), { type: "checkbox" });
      label.append(text);
      input.onchange = () => {
        tuner.set(key, input.checked, key.startsWith("ita") ? "ita" : "hl");
        tuner.send();
      };
      return [key, input];
    });
    this.tracks = Object.entries(filter ? FILTER_TRACKS : OVERRIDE_TRACKS).map(([name, track]) => new Track(this.form, tuner, rule, name, track));
    this.draw();
  }

  open(rule) {
    const { held } = this.tuner.faces;
    this.choose(rule);
    const what = rule.holder === IMPLAUSIBLE ? "of implausible colour" : `caught by ${rule.name}`;
    this.tuner.pick({ what, test: (face) => held[face] === rule.holder, bare: true }, "hl");
  }

  draw() {
    const { faces, settings } = this.tuner;
    this.chips.forEach(({ name, count }, at) => {
      name.ariaPressed = this.rules[at].key === this.chosen;
      say(count, counted(faces.caught[at] ?? faces.implausible, "face"));
    });
    for (const [key, input] of this.switches) input.checked = settings[key];
    for (const track of this.tracks) track.draw();
  }
}
