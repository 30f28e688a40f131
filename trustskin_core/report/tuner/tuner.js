// The whole view. It redraws by itself during a drag, and tells its host of the move on release.

const KEPT_IMAGES = 500;

class Tuner {
  constructor(parent) {
    this.root = element("div", "tuner", parent);
    // What is being moved. Once the host is told of it, the host's rules are the only ones.
    this.moving = {};
    this.images = new Map();
    this.views = [];
    this.root.ariaBusy = true;
    new ResizeObserver(() => this.resize()).observe(this.root);
    // The colour has a transition, whose end is the only sign that the theme has changed.
    this.root.addEventListener("transitionend", (event) => event.target === this.root && this.resize(true));
  }

  // `tell` takes each move: the changed settings, by their names for `--set`.
  async receive(data, tell) {
    Object.assign(this, { tell, latest: data });
    if (!this.data) this.fit(); // it takes its room while the faces load
    const revision = JSON.stringify([data.revision, data.target, data.classes, data.ratedClasses]);
    if (this.loaded?.revision !== revision) this.loaded = { revision, faces: this.load(data) };
    const faces = await this.loaded.faces;
    if (data !== this.latest) return;
    const shape = JSON.stringify([revision, data.parts, data.beside, data.overrides, data.overrides.map(({ key }) => data.settings[`${key}.group`])]);
    this.waiting = this.holding && shape !== this.shape;
    if (this.waiting) return;
    Object.assign(this, { data, faces });
    this.fit();
    this.regroup();
    if (shape !== this.shape) this.build();
    this.shape = shape;
    this.draw();
    this.root.ariaBusy = false;
  }

  async load(data) {
    try {
      const response = await fetch(data.faces);
      if (!response.ok) throw new Error(response.statusText);
      const body = data.zipped ? response.body.pipeThrough(new DecompressionStream("gzip")) : response.body;
      return new Faces(await new Response(body).arrayBuffer(), data);
    } catch (error) {
      this.loaded = this.shape = null;
      this.views = [];
      this.root.replaceChildren("The faces did not arrive. Reload the page.");
      throw error;
    }
  }

  build() {
    const has = (part) => this.data.parts.includes(part);
    const focused = this.root.getRootNode().activeElement?.ariaLabel;
    this.root.replaceChildren();
    this.root.dataset.parts = this.data.parts.join(" ");
    this.picked = null;
    this.methods = [this.data.beside, "hl"];
    this.method ??= this.data.leading;
    if (this.method !== "hl") this.method = this.data.beside;
    const [upper, lower] = ["upper", "lower"].map((name) => element("div", name, this.root));
    this.panels = has("plots") ? this.methods.map((name) => new Panel(upper, this, name)) : [];
    this.gallery = has("gallery") ? new (this.data.target ? ValueGallery : Gallery)(lower, this) : null;
    this.bounds = has("bounds") ? new Bounds(lower, this, this.bounds?.chosen) : null;
    this.views = [...this.panels, this.gallery, this.bounds].filter(Boolean);
    // The plots take the room that the rest leaves, which is known once the rest has its text.
    this.panels.forEach((panel) => panel.results.update());
    this.resize(true);
    if (focused) [...this.root.querySelectorAll("[aria-label]")].find((each) => each.ariaLabel === focused)?.focus();
  }

  // Down to the foot of the window, less `below` rems, whatever stands above it. Or else its parent's.
  fit() {
    const { below, scroller } = this.latest;
    const top = () => this.root.getBoundingClientRect().top + (document.querySelector(scroller)?.scrollTop ?? 0);
    if (!this.holding) this.root.style.height = scroller ? `calc(100vh - ${Math.round(top())}px - ${below}rem)` : "100%";
  }

  resize(anyway) {
    const size = `${this.root.clientWidth} ${this.root.clientHeight}`;
    if (!this.root.clientWidth || (size === this.size && !anyway)) return;
    this.size = size;
    if (this.data) requestAnimationFrame(() => this.fit());
    this.gallery?.resize();
    this.gallery?.draw();
    this.panels?.forEach((panel) => panel.resize());
    this.draw();
  }

  regroup() {
    this.settings = { ...this.data.settings, ...this.moving };
    this.faces.regroup(this.settings, this.data.overrides);
  }

  draw() {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    if (!this.views.length || !this.root.clientWidth) return;
    this.regroup();
    this.views.forEach((view) => view.draw());
  }

  // The gallery turns to the method that is being moved.
  set(key, value, method) {
    if (`${value}` === `${this.settings[key]}`) return;
    this.moving[key] = value;
    this.settings[key] = value;
    if (this.methods.includes(method)) this.method = method;
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  pick(picked, method = this.method) {
    if (this.gallery) Object.assign(this, { picked, method });
    this.panels.forEach(({ plot }) => (plot.held = null));
    this.draw();
  }

  // A drag to and fro meets the same faces again, and nothing of them is kept in the browser's cache.
  image(address) {
    const image = this.images.get(address) ?? Object.assign(element("img"), { src: address, alt: "" });
    this.images.delete(address);
    this.images.set(address, image);
    if (this.images.size > KEPT_IMAGES) this.images.delete(this.images.keys().next().value);
    return image.isConnected ? image.cloneNode() : image;
  }

  // A `bare` one has no map. A saved file holds none of those, so its tile shows the skin's colour.
  picture(face, bare) {
    const { pictures, pictureAddress, maps } = this.data;
    if (pictures) return bare && maps ? undefined : pictures[face];
    return pictureAddress + face + (bare ? "?bare" : "");
  }

  hold() {
    this.holding = true;
  }

  release() {
    this.holding = false;
    this.send();
    if (this.waiting) this.receive(this.latest, this.tell);
  }

  send() {
    if (this.holding) return;
    const moved = Object.fromEntries(Object.entries(this.moving).filter(([key, value]) => `${value}` !== `${this.data.settings[key]}`));
    this.moving = {};
    for (const data of [this.data, this.latest]) data.settings = { ...data.settings, ...moved };
    if (Object.keys(moved).length) this.tell(moved);
  }
}
