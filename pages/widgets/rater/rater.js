// The rating view. Pictures are fetched ahead and ratings are sent behind, so no key waits.

const AHEAD = 12;
const CANNOT_TELL = 0;
const keyOf = (of) => JSON.stringify([of.image, of.subject]);

// One rater's way through one queue.
class Sitting {
  constructor(view, rater) {
    Object.assign(this, { view, rater, queue: view.data.queue, cards: [], answered: [], seen: new Set(), unseen: 0 });
    const unsent = view.outbox.read().filter((each) => samePerson(each.rater, rater) && each.queue === this.queue);
    for (const each of unsent) this.seen[each.monk === null ? "delete" : "add"](keyOf(each));
  }

  get open() {
    return this.view.sitting === this && this.view.root.isConnected;
  }

  async refill() {
    if (this.filling || this.complete || this.cards.length > 4 * AHEAD) return;
    this.filling = true;
    while (this.open) {
      try {
        const { cards, waiting, total } = await this.view.outbox.post("cards", { rater: this.rater, beyond: this.unseen });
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
        const response = await this.view.outbox.ask(`photos/${row}`);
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

// While the server is away, Streamlit covers the page with a dialog that takes every click. Rating
// goes on without the server, and the view itself says what is unsaved, so the dialog is closed.
function closeConnectionErrors(root) {
  const observer = new MutationObserver(() => {
    if (!root.isConnected) return observer.disconnect();
    const dialog = document.querySelector("[data-testid=stDialog]");
    if (dialog?.textContent.includes("Connection error")) dialog.querySelector("button[aria-label=Close]")?.click();
  });
  observer.observe(document.body, { childList: true, subtree: true });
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
    Object.assign(this, { root, outbox: new Outbox(root, "ratings") });
    closeConnectionErrors(root);
    listenToKeys(whileShown(root), (key) => {
      const action = /^\d$/.test(key) ? ["rate", Number(key) || 10] : { x: ["rate", CANNOT_TELL], backspace: ["undo"] }[key];
      return action && (() => this.act(...action));
    });
  }

  receive(data, trigger) {
    const before = this.data;
    this.data = data;
    this.outbox.connect(data, trigger);
    if (["study", "queue", "split"].some((name) => before?.[name] !== data[name])) this.begin();
    this.outbox.send();
  }

  begin() {
    this.sitting = ownName() ? new Sitting(this, ownName()) : null;
    this.draw();
    if (!this.sitting) this.part("input").focus();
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
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".rater");
  root.view ??= new RatingView(root, data);
  root.view.receive(data, setTriggerValue);
}
