// The open face of Review. A mark names the face that was on the screen when its key was pressed.

const WRONG_LABEL = "wrong_label";
const NOTE_MS = 600;
const PATIENCE_MS = 3000;

function button(kind, text, key, onclick, pressed) {
  const made = Object.assign(document.createElement("button"), { className: kind, textContent: text, onclick });
  if (key) made.append(Object.assign(document.createElement("kbd"), { textContent: key }));
  if (pressed !== undefined) made.ariaPressed = pressed;
  return made;
}

class Marker {
  constructor(root) {
    Object.assign(this, { root, part: (name) => root.querySelector(name), outbox: new Outbox(root, "marks") });
    // For each face that a mark led to, the marked face. The mark may have taken it out of the queue.
    this.cameFrom = new Map();
    const listen = whileShown(root);
    listenToKeys(listen, (key) => this.actionOf(key));
    listen("pagehide", () => this.saveNote());
    nameField(this.part(".name"), () => this.open());
    this.part(".before").onclick = () => this.step(-1);
    this.part(".after").onclick = () => this.step(+1);
    this.part(".fill").onclick = () => this.fill(!root.popover);
    this.part(".note").oninput = () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.saveNote(), NOTE_MS);
      this.outbox.draw(true);
    };
    this.part(".note").onblur = () => this.saveNote();
    // A note that is begun before the next face has come is about this one. Enter then goes on.
    this.part(".note").onfocus = () => (this.onward = this.waiting ? this.heading : undefined);
    this.part(".note").addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && this.show(this.onward ?? this.data.row));
    this.part(".another").addEventListener("keydown", ({ key, isComposing, target }) => {
      if (key === "Enter" && !isComposing && target.value.trim()) this.mark(WRONG_LABEL, target.value.trim());
    });
    listen("popstate", () => this.part(".note").blur());
  }

  get name() {
    return ownName() || this.data.account;
  }

  isOwn(reviewer) {
    return samePerson(reviewer, this.name);
  }

  receive(data, trigger) {
    // A new label ends a mark that faulted the old one, and undoing that brings the mark back.
    const same = ["study", "image", "model", "target", "label"].every((name) => this.data?.[name] === data[name]);
    // The face never changes under a note that is being typed.
    const typing = this.root.getRootNode().activeElement === this.part(".note");
    if (typing && this.data && data.row !== this.data.row) return void this.show(this.data.row);
    if (!same) this.saveNote();
    if (["study", "order"].some((name) => this.data?.[name] !== data[name])) this.cameFrom.clear();
    Object.assign(this, { data, trigger });
    if (this.heading === data.row) this.heading = undefined;
    this.outbox.connect(data, trigger);
    if (same) this.draw();
    else this.open();
    if (data.url) this.outbox.send();
    if (this.part(".note").value.trim() !== this.mine.note) this.outbox.draw(true);
  }

  // While a face is open, what this reviewer has said of it is newer here than in the page's data.
  open() {
    const { image, digest, model, target, own } = this.data;
    const [kind, note, fault, right_label] = own[Object.keys(own).find((each) => this.isOwn(each))] ?? ["", "", "", ""];
    this.about = { image, digest, model, target, reviewer: this.name };
    const unsent = this.outbox.read().filter((each) => Object.keys(this.about).every((name) => each[name] === this.about[name]));
    this.mine = Object.assign({ kind, note, fault, right_label }, ...unsent);
    this.part(".note").value = this.mine.note;
    this.part(".another").value = "";
    this.choosing = false;
    this.draw();
  }

  actionOf(key) {
    const { kinds, classes, views, view } = this.data;
    const at = /^\d$/.test(key) ? (Number(key) || 10) - 1 : -1;
    if (this.choosing && (at >= 0 || key === "escape")) return () => (classes[at] ? this.mark(WRONG_LABEL, classes[at]) : this.choose(false));
    if (Object.keys(kinds)[at]) return () => this.mark(Object.keys(kinds)[at]);
    return {
      5: WRONG_LABEL in kinds && (() => this.choose(true)),
      a: this.choosing && (() => this.part(".another").focus()),
      arrowleft: () => this.step(-1),
      arrowright: () => this.step(+1),
      f: () => this.fill(!this.root.popover),
      escape: this.root.popover && (() => this.fill(false)),
      m: views.length && (() => this.show(this.data.row, views[(views.findIndex(([name]) => name === view) + 1) % views.length][0])),
      n: () => this.part(".note").focus(),
    }[key];
  }

  // A key that is pressed while the next face is on its way would mark one that nobody has seen.
  get waiting() {
    return this.heading !== undefined && Date.now() < this.since + PATIENCE_MS;
  }

  mark(kind, label = "") {
    if (!this.data.url || this.waiting) return;
    if (!this.name) return this.part(".name").focus();
    const { mine } = this;
    const again = !label && [mine.kind, mine.fault].includes(kind);
    const elsewhere = again && kind === mine.fault;
    const fault = kind === "model_error" ? mine.fault : "";
    this.saveNote();
    this.save(elsewhere ? { fault, withdraw: true } : { kind: again ? "" : kind, right_label: label, fault });
    this.choose(false);
    const next = again ? undefined : this.beside(this.data.row, +1);
    if (next !== undefined) this.cameFrom.set(next, this.data.row);
    this.show(next ?? this.data.row);
  }

  saveNote() {
    clearTimeout(this.typing);
    if (!this.about?.reviewer || !this.data.url) return;
    const note = this.part(".note").value.trim();
    if (note !== this.mine.note) this.save({ note, was: this.mine.note });
    else this.outbox.draw();
  }

  // Only the changes are sent. The rest may be out of date, if another tab has this face open.
  save(changes) {
    Object.assign(this.mine, changes);
    this.outbox.add({ ...this.about, ...changes });
  }

  beside(row, by) {
    const { near } = this.data;
    const marked = by < 0 ? this.cameFrom.get(row) : [...this.cameFrom].find(([, from]) => from === row)?.[0];
    return marked ?? (near.includes(row) ? near[near.indexOf(row) + by] : undefined);
  }

  step(by) {
    const from = this.waiting ? this.heading : this.data.row;
    this.show(this.beside(from, by) ?? from);
  }

  async show(row, view = "") {
    if (row !== this.data.row || this.waiting) Object.assign(this, { heading: row, since: Date.now() });
    this.saveNote();
    await this.outbox.sending;
    this.trigger("moved", { row, view });
  }

  choose(choosing) {
    this.choosing = choosing && Boolean(this.data.url);
    this.draw();
  }

  fill(filled) {
    this.root.popover = filled ? "manual" : null;
    if (filled) this.root.showPopover();
    this.draw();
  }

  draw() {
    const { data, mine, part } = this;
    for (const name of ["image", "place", "about"]) part(`.${name}`).textContent = data[name];
    for (const name of ["pictures", "answers"]) {
      if (part(`.${name}`).drawn !== data[name]) part(`.${name}`).innerHTML = part(`.${name}`).drawn = data[name];
    }
    part(".before").disabled = this.beside(data.row, -1) === undefined;
    part(".after").disabled = this.beside(data.row, +1) === undefined;
    part(".fill span").textContent = this.root.popover ? "Close" : "Enlarge";
    part(".name").placeholder = data.account || "your name";
    const pressed = (kind) => [mine.kind, mine.fault].includes(kind);
    // Made anew only if they differ, or a click that begins as a note is saved would be lost.
    const buttons = (name, made) => {
      const same = made.map((each) => each.outerHTML).join("") === part(name).innerHTML;
      if (!same) part(name).replaceChildren(...made);
    };
    buttons(".views", data.views.map(([name, title]) => button("quiet", title, name === data.view && data.views[1] ? "M" : "", () => this.show(this.data.row, name), name === data.view)));
    const kinds = Object.entries(data.kinds).map(([kind, title], at) => button("plain", title, at + 1, () => this.mark(kind), pressed(kind)));
    if (WRONG_LABEL in data.kinds) kinds.push(button("plain", "Relabel", 5, () => this.choose(!this.choosing), this.choosing));
    for (const each of kinds) each.disabled = !data.url;
    buttons(".kinds", kinds);
    buttons(".classes", data.classes.map((name, at) => button("plain", name, at < 10 ? String((at + 1) % 10) : "", () => this.mark(WRONG_LABEL, name), name === mine.right_label)));
    part(".relabel").hidden = !this.choosing;
    part(".note").disabled = !data.url || !this.name;
    part(".own").textContent = !data.url
      ? "Marking needs the link with the token, and a dashboard that allows writing."
      : !this.name
        ? "Type your name to mark."
        : this.choosing
          ? "Choose the right label, or type it and press Enter."
          : mine.kind || mine.fault
            ? `${mine.right_label ? `Should be ${mine.right_label}. ` : ""}Choose it again to withdraw it.`
            : "";
    const others = data.others.filter((each) => !this.isOwn(each.reviewer) || each.under);
    part(".others").replaceChildren(
      ...others.map(({ reviewer, under, said }) =>
        Object.assign(document.createElement("div"), {
          textContent: `${this.isOwn(reviewer) ? "You" : reviewer} marked this${under && ` under '${under}'`}. ${said}`,
        }),
      ),
    );
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".marker");
  (root.view ??= new Marker(root)).receive(data, setTriggerValue);
}
