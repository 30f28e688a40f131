// The paper's Fig. 8: groups across, correct above misclassified. Or else the faces that were picked.

const [TILE_GAP, GROUP_GAP] = [4, 14];

function button(parent, text, onclick, className = "") {
  return Object.assign(element("button", `plain ${className}`, parent, text), { onclick, type: "button" });
}

class Tile {
  constructor(parent, tuner) {
    this.tuner = tuner;
    this.root = element("figure", "", parent);
    this.frame = element("a", "picture", this.root);
    if (tuner.data.nameAddress) {
      this.frame.onpointerenter = this.frame.onfocus = () => this.aim();
      this.frame.onclick = (click) => this.open(click);
    }
    this.caption = element("figcaption", "", this.root);
    this.put(null);
  }

  // The browser holds no names, so a link asks for its own when it is about to be used.
  async aim() {
    const { face, frame, tuner } = this;
    if (face === null || frame.matches(".face")) return;
    const response = await fetch(tuner.data.nameAddress + face);
    const image = await response.text();
    if (!response.ok || face !== this.face) return;
    frame.href = `face?${new URLSearchParams({ image })}`;
    frame.classList.add("face");
  }

  async open(click) {
    if (this.frame.matches(".face")) return;
    click.preventDefault();
    await this.aim();
    if (this.frame.matches(".face")) this.frame.click();
  }

  put(face, bare) {
    const { faces, data } = this.tuner;
    const address = face === null ? null : this.tuner.picture(face, bare);
    if (face === this.face && address === this.address) return;
    Object.assign(this, { face, address });
    this.root.dataset.face = face ?? "";
    // A new element, since an old one would show the last face until this one has come.
    this.frame.replaceChildren(...(address ? [this.tuner.image(address)] : []));
    this.frame.style.background = face === null ? "" : faces.colour(face);
    this.frame.classList.remove("face");
    if (face !== null && data.nameAddress) this.frame.href = "face";
    else this.frame.removeAttribute("href");
    if (face === null) return say(this.caption, (this.frame.title = ""));
    const [label, predicted] = faces.answer(face);
    const colour = `L* ${faces.value("lightness", face).toFixed(1)}`;
    const { truths, errors } = faces.columns;
    const [truth, read] = truths && label ? [truths[face], truths[face] + errors[face]].map(signed) : [label, predicted];
    const same = !truths && label === predicted;
    say(this.caption, label === undefined ? colour : same ? label : `${truth}\nas ${read}`);
    const answer = label === undefined ? "" : `. Labelled ${truth}, read as ${read}`;
    this.frame.title = `${colour}, ITA ${faces.value("ita", face).toFixed(1)}°${answer}`;
  }
}

class Gallery {
  constructor(parent, tuner) {
    Object.assign(this, { tuner, page: 0 });
    this.root = element("section", "gallery", parent);
    const bar = element("div", "bar", this.root);
    this.title = element("h3", "", bar);
    this.methods = tuner.methods.map((name) => [name, button(bar, `by ${tuner.data.titles[name]}`, () => tuner.pick(tuner.picked, name))]);
    this.more = button(bar, "Other faces", () => this.others(), "last");
    this.pager = element("span", "pager", bar);
    button(this.pager, "‹", () => this.turn(-1)).ariaLabel = "Previous faces";
    this.pageNumber = element("span", "", this.pager);
    button(this.pager, "›", () => this.turn(1)).ariaLabel = "Next faces";
    this.clear = button(bar, "Back to the groups", () => tuner.pick(null), "last");
    this.grid = element("div", "groups", this.root);
    this.list = element("div", "picked", this.root);
  }

  get outcomes() {
    return ["correct", "misclassified"];
  }

  // The faces that pass a test, in the order in which they are listed.
  listOf(test) {
    const { faces } = this.tuner;
    const found = faces.where(test);
    const wrong = found.filter((face) => faces.wrong(face));
    const ordered = wrong.concat(found.filter((face) => !faces.wrong(face)));
    return { ordered, note: wrong.length ? `: ${withCommas(wrong.length)} misclassified` : "" };
  }

  resize() {
    const { tuner } = this;
    const before = this.cells?.map(({ tiles }) => tiles.map(({ face }) => face));
    this.grid.replaceChildren();
    this.list.replaceChildren();
    this.grid.hidden = false;
    const sample = new Tile(this.grid, tuner);
    const [tile, width] = [sample.frame.offsetHeight, this.root.clientWidth];
    // A tile takes the room that the longest class's name needs, up to a whole group's.
    const names = tuner.data.target ? [] : tuner.data.classes;
    say(sample.caption, names.map((name) => `as ${name}`).join("\n"));
    sample.caption.style.width = "max-content";
    const room = (width - 2 * GROUP_GAP) / GROUPS.length;
    const named = Math.min(Math.ceil(sample.caption.getBoundingClientRect().width), Math.floor(room));
    this.root.style.setProperty("--named", `${named}px`);
    const side = Math.max(tile, named) + TILE_GAP;
    sample.root.remove();
    const across = Math.max(1, Math.floor((room + TILE_GAP) / side));
    this.headings = [];
    this.cells = GROUPS.flatMap((group) => {
      const column = element("div", "", this.grid);
      const heading = element("h4", "", column, group);
      heading.style.borderColor = tuner.data.colours[group];
      this.headings.push(element("span", "about", heading));
      return this.outcomes.map((outcome) => {
        const row = element("div", `row ${outcome}`, column);
        row.dataset.group = group;
        return { tiles: Array.from({ length: across }, () => new Tile(row, tuner)) };
      });
    });
    this.cells.forEach(({ tiles }, cell) => tiles.forEach((tile, at) => tile.put(before?.[cell][at] ?? null)));
    const row = element("div", "row", this.list);
    this.listed = Array.from({ length: 2 * Math.max(1, Math.floor((width + TILE_GAP) / side)) }, () => new Tile(row, tuner));
  }

  others() {
    this.after = this.cells.map(({ tiles }) => Math.max(-1, ...tiles.map(({ face }) => face ?? -1)) + 1);
    this.cells.forEach(({ tiles }) => tiles.forEach((tile) => tile.put(null)));
    this.draw();
  }

  turn(by) {
    this.page += by;
    this.draw();
  }

  draw() {
    const { picked, method } = this.tuner;
    for (const [name, choice] of this.methods) Object.assign(choice, { ariaPressed: name === method, hidden: Boolean(picked) });
    if (picked !== this.picked) this.page = 0;
    this.picked = picked;
    this.grid.hidden = this.more.hidden = Boolean(picked);
    this.list.hidden = this.pager.hidden = this.clear.hidden = !picked;
    if (picked) this.drawPicked();
    else this.drawGroups();
    this.title.title = this.title.textContent;
  }

  drawPicked() {
    const { faces, picked, method, data } = this.tuner;
    const { ordered, note } = this.listOf(picked.test);
    const pages = Math.max(1, Math.ceil(ordered.length / this.listed.length));
    this.page = (this.page + pages) % pages;
    this.listed.forEach((tile, at) => {
      tile.put(ordered[this.page * this.listed.length + at] ?? null, picked.bare);
      tile.frame.style.borderColor = tile.face === null ? "" : data.colours[GROUPS[faces.groups[method][tile.face]] ?? "Implausible"];
    });
    say(this.title, `${counted(ordered.length, "face")} ${picked.what}${note}`);
    say(this.pageNumber, `${withCommas(this.page + 1)} of ${withCommas(pages)}`);
    this.pager.hidden = pages === 1;
  }

  // A face keeps its place until it leaves the group. Only then does another take it.
  drawGroups() {
    const { faces, method, data } = this.tuner;
    const [groups, outcomes, audited] = [faces.groups[method], faces.columns.outcome, data.classes.length > 0];
    const rowOf = Int8Array.from({ length: faces.unaudited + 1 }, (_, outcome) =>
      outcome === faces.unaudited ? -1 : Number(outcome % (data.classes.length + 1) !== 0),
    );
    say(this.title, audited ? `${data.maps ?? "Faces"}: correct above, misclassified below` : "Faces of each group");
    GROUPS.forEach((_, group) => {
      // After guided rating, the heading is of the whole group, and the tiles of those that people rated.
      const [all, { faces: size, n, right }] = [faces.tallies[method], method === "rated" ? faces.seen : faces.tallies[method]].map((tallies) =>
        metricsOf(tallies[group], faces.classesOf[method].length),
      );
      const [about, text] = [method === "rated" && data.estimated ? "about " : "", (count) => withCommas(whole(count))];
      say(this.headings[group], about + (audited ? `${text(all.right)} of ${text(all.n)} correct` : counted(all.faces, "face")));
      const rows = [0, 1].map((row) => this.cells[2 * group + row].tiles);
      if (!audited) return this.fill(rows.flat(), size, (face) => groups[face] === group, 2 * group);
      rows.forEach((tiles, row) =>
        this.fill(tiles, row ? n - right : right, (face) => groups[face] === group && rowOf[outcomes[face]] === row, 2 * group + row),
      );
    });
  }

  fill(tiles, size, belongs, cell) {
    const { faces, data } = this.tuner;
    const shown = tiles.map(({ face }) => (face !== null && belongs(face) ? face : null));
    let wanted = Math.min(size, tiles.length) - shown.filter((face) => face !== null).length;
    // A saved file has pictures of only some faces, and those come first.
    for (const pictured of data.pictures ? [true, false] : [false]) {
      for (let turn = 0, face = this.after?.[cell] ?? 0; wanted && turn < faces.count; turn++, face++) {
        if (face === faces.count) face = 0;
        if (belongs(face) && !shown.includes(face) && (!pictured || face in data.pictures)) {
          shown[shown.indexOf(null)] = face;
          wanted--;
        }
      }
    }
    tiles.forEach((tile, at) => tile.put(shown[at]));
  }
}
