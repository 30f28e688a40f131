// The rating view. Pictures are fetched ahead and ratings are sent behind, so no key waits.

const AHEAD = 12;
const CANNOT_TELL = 0;
const RETRY_MS = 1000;
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const keyOf = (of) => JSON.stringify([of.image, of.subject]);

// A rating waits in the browser's storage until the server has it on disk. Each has its own rater,
// queue and time, so it does not matter which tab sends it, how late or how often.
class Outbox {
  constructor(study, post, changed) {
    Object.assign(this, { prefix: `trustskin-rating-${study}-`, post, changed, time: 0 });
  }

  get keys() {
    return Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
  }

  read(keys = this.keys) {
    return keys.map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean);
  }

  add(rating) {
    this.time = Math.max(this.time + 1, Date.now());
    localStorage.setItem(`${this.prefix}${this.time}-${Math.random()}`, JSON.stringify({ ...rating, time: this.time }));
    this.send();
  }

  async send() {
    this.changed();
    if (this.sending) return;
    this.sending = true;
    for (let keys; (keys = this.keys.slice(0, 200)).length && !this.closed; this.changed()) {
      try {
        await this.post("save", this.read(keys));
        keys.forEach((key) => localStorage.removeItem(key));
        this.fault = "";
      } catch (error) {
        this.fault = error.reason ?? "The server cannot be reached.";
        this.changed();
        await pause(RETRY_MS);
      }
    }
    this.sending = false;
  }
}

// One rater's way through one queue.
class Sitting {
  constructor(view, rater) {
    Object.assign(this, { view, rater, queue: view.data.queue, cards: [], answered: [], seen: new Set(), unseen: 0 });
    const unsent = view.outbox.read().filter((each) => each.rater === rater && each.queue === this.queue);
    for (const each of unsent.sort((a, b) => a.time - b.time)) this.seen[each.monk === null ? "delete" : "add"](keyOf(each));
  }

  get open() {
    return this.view.sitting === this;
  }

  async refill() {
    if (this.filling || this.complete || this.cards.length > 4 * AHEAD) return;
    this.filling = true;
    while (this.open) {
      try {
        const { cards, waiting, total } = await this.view.post("cards", { rater: this.rater, beyond: this.unseen });
        const fresh = cards.filter((card) => !this.seen.has(keyOf(card.of)));
        this.done ??= total - waiting + cards.length - fresh.length;
        Object.assign(this, { total, complete: waiting <= cards.length });
        fresh.forEach((card) => this.seen.add(keyOf(card.of)));
        this.cards.push(...fresh);
        if (fresh.length || this.complete) break;
      } catch {}
      await pause(RETRY_MS);
    }
    this.filling = false;
    if (this.open) this.view.draw();
  }

  async load(card) {
    card.loading = true;
    const pictures = (await Promise.all(card.photos.map((row) => this.picture(row)))).filter(Boolean);
    if (!this.open) return;
    if (pictures.length) card.pictures = pictures;
    else {
      this.cards = this.cards.filter((each) => each !== card);
      this.unseen += 1;
    }
    this.view.draw();
  }

  async picture(row) {
    while (this.open) {
      try {
        const response = await this.view.ask(`photos/${row}`);
        if (response.status === 204) return null;
        const image = Object.assign(new Image(), { alt: "A face to rate", src: URL.createObjectURL(await response.blob()) });
        await image.decode();
        URL.revokeObjectURL(image.src);
        return image;
      } catch {
        await pause(RETRY_MS);
      }
    }
  }

  rate(monk) {
    const card = this.cards[0];
    if (!card?.pictures) return;
    this.say(card, monk, +1);
    this.answered.push(Object.assign(this.cards.shift(), { monk }));
    Object.assign(this.answered.at(-AHEAD) ?? {}, { pictures: null, loading: false });
  }

  undo() {
    if (!this.answered.length) return;
    this.say(this.answered.at(-1), null, -1);
    this.cards.unshift(this.answered.pop());
  }

  say(card, monk, step) {
    this.view.outbox.add({ ...card.of, rater: this.rater, queue: this.queue, monk });
    this.done += step;
  }
}

class RatingView {
  constructor(root, data) {
    this.part = (name) => root.querySelector(name);
    this.part(".swatches").replaceChildren(
      ...data.swatches.map((colour, at) => {
        const button = Object.assign(document.createElement("button"), { textContent: at < 9 ? at + 1 : "10 (key 0)" });
        Object.assign(button, { ariaLabel: `Monk ${at + 1}`, onclick: () => this.act("rate", at + 1) });
        button.style.background = `#${colour}`;
        return button;
      }),
    );
    this.part(".untold").onclick = () => this.act("rate", CANNOT_TELL);
    this.part(".undo").onclick = () => this.act("undo");
    nameField(this.part("input"), () => this.begin());
    const leave = new AbortController();
    const listen = (kind, handle) =>
      addEventListener(kind, (event) => (root.isConnected ? handle(event) : leave.abort()), { capture: true, signal: leave.signal });
    listen("keydown", (event) => this.pressed(event));
    listen("beforeunload", (event) => this.outbox.fault && event.preventDefault());
    this.root = root;
  }

  receive(data, send) {
    const before = this.data;
    Object.assign(this, { data, send });
    if (before?.study !== data.study) {
      if (this.outbox) this.outbox.closed = true;
      this.outbox = new Outbox(data.study, (...given) => this.post(...given), () => this.drawSaving());
      this.outbox.send();
    }
    if (["study", "queue", "split"].some((name) => before?.[name] !== data[name])) this.begin();
  }

  begin() {
    this.sitting = ownName() ? new Sitting(this, ownName()) : null;
    this.draw();
    if (!this.sitting) this.part("input").focus();
  }

  async ask(path, options) {
    if (!this.root.isConnected) {
      // The page was left. What cannot be sent now goes when it is opened again.
      this.sitting = null;
      this.outbox.closed = Boolean(this.outbox.fault);
    }
    const response = await fetch(this.data.url + path, options);
    if (response.ok) return response;
    // A server that has restarted gives a new address when the page is drawn again.
    if (response.status === 404 && Date.now() > (this.asked ?? 0) + 5 * RETRY_MS) this.send("lost", (this.asked = Date.now()));
    throw { reason: response.status === 404 ? undefined : await response.text() };
  }

  async post(path, body) {
    return (await this.ask(path, { method: "POST", body: JSON.stringify(body) })).json();
  }

  pressed(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
    const digit = /^\d$/.exec(event.key)?.[0] ?? /^Digit(\d)$/.exec(event.code)?.[1];
    const action = digit ? ["rate", Number(digit) || 10] : { x: ["rate", CANNOT_TELL], backspace: ["undo"] }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    // A key that is held down would rate faces that nobody has looked at.
    if (!event.repeat) this.act(...action);
  }

  act(action, ...given) {
    this.sitting?.[action](...given);
    this.draw();
  }

  draw() {
    const { sitting, part } = this;
    const [card, last] = [sitting?.cards[0], sitting?.answered.at(-1)];
    const finished = sitting?.complete && !card;
    const words = !sitting ? "Type your name above, and press Enter." : finished ? "You have rated everyone in this queue." : "Loading…";
    const shown = card?.pictures ?? [words];
    if (part(".stage").firstChild !== shown[0]) part(".stage").replaceChildren(...shown);
    for (const button of this.root.querySelectorAll(".swatches button, .untold")) button.disabled = !card?.pictures;
    part(".undo").disabled = !last;
    part(".last").textContent = last ? `Last: ${last.monk || "cannot tell"}` : "";
    const counts = sitting?.total === undefined ? [] : [`${sitting.done.toLocaleString("en")} of ${sitting.total.toLocaleString("en")} rated`];
    if (sitting?.unseen) counts.push(`${sitting.unseen} passed over, whose photos are gone`);
    if (shown.length > 1) counts.push(`one person in ${shown.length} photos`);
    part(".progress").textContent = counts.join(" · ");
    for (const each of sitting?.cards.slice(0, AHEAD) ?? []) if (!each.loading) sitting.load(each);
    sitting?.refill();
  }

  drawSaving() {
    const [unsent, status] = [this.outbox.keys.length, this.part(".saving")];
    const late = unsent > 0 && Boolean(this.outbox.fault);
    status.textContent = late ? `${this.outbox.fault} ${unsent} unsaved, kept in this browser` : unsent ? "Saving…" : "All saved";
    status.classList.toggle("late", late);
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".rater");
  root.view ??= new RatingView(root, data);
  root.view.receive(data, setTriggerValue);
}
