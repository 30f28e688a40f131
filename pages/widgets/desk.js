// What the rating and the marking view share: who is at this tab, the keys, and saving.

const NAME_KEY = "trustskin-name";
const RETRY_MS = 1000;
const pause = (ms) => new Promise((done) => setTimeout(done, ms));

// Names that differ only in case, spacing, Unicode form or a last full stop are one person's, as in `rater_key`.
const folded = (name) => name.normalize("NFKC").toLowerCase().toUpperCase().normalize("NFKC").replace(/[\s\p{Cf}]/gu, "");
const samePerson = (one, other) => folded(one).replace(/\.$/, "") === folded(other).replace(/\.$/, "");

// The name stays out of the address, or a shared link would pass it on. A new tab starts with the
// one last used in this browser, and from then on keeps its own.
function ownName() {
  if (sessionStorage.getItem(NAME_KEY) === null) sessionStorage.setItem(NAME_KEY, localStorage.getItem(NAME_KEY) ?? "");
  return sessionStorage.getItem(NAME_KEY);
}

function nameField(input, changed) {
  input.value = ownName();
  input.onchange = () => {
    input.value = input.value.trim().replace(/\s+/g, " ");
    for (const storage of [sessionStorage, localStorage]) storage.setItem(NAME_KEY, input.value);
    changed();
  };
}

// Gives a listener that ends with the view.
function whileShown(root) {
  const left = new AbortController();
  return (kind, handle) =>
    addEventListener(kind, (event) => (root.isConnected ? handle(event) : left.abort()), { capture: true, signal: left.signal });
}

// A control keeps its keys while it is typed in, or if Tab led to it. One that was only clicked
// has the focus too, and must not swallow them.
function listenToKeys(listen, actionOf) {
  let tabbed = false;
  listen("pointerdown", () => (tabbed = false));
  listen("keydown", (event) => {
    tabbed ||= event.key === "Tab";
    const target = event.composedPath()[0];
    const list = target.role === "combobox";
    if (target.matches?.("textarea, input:not([type=checkbox], [type=radio], [type=range])") && !list) {
      if (["Enter", "Escape"].includes(event.key) && !event.isComposing) setTimeout(() => target.blur());
      return;
    }
    if (list ? tabbed || target.ariaExpanded === "true" : tabbed && event.key.startsWith("Arrow") && target.matches?.("input, [role]")) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    // On a French keyboard the digits need Shift.
    const action = actionOf(/^Digit(\d)$/.exec(event.code)?.[1] ?? event.key.toLowerCase());
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    // A key that is held down would judge faces that nobody has looked at.
    if (!event.repeat || event.key.startsWith("Arrow")) action();
  });
}

// The routes of posting.py. An entry waits in the browser's storage until the server has it on
// disk. Each names its author and its face, so any tab may send it, however late or often.
class Outbox {
  constructor(root, route) {
    Object.assign(this, { root, route, time: 0, fault: "" });
    whileShown(root)("beforeunload", (event) => this.fault && event.preventDefault());
  }

  connect({ url, study }, trigger) {
    Object.assign(this, { url, trigger, prefix: `trustskin-${this.route}-${study}-` });
  }

  get keys() {
    return Object.keys(localStorage).filter((key) => key.startsWith(this.prefix)).sort();
  }

  read(keys = this.keys) {
    return keys.map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean);
  }

  add(entry) {
    this.time = Math.max(this.time + 1, Date.now());
    localStorage.setItem(`${this.prefix}${this.time}-${Math.random()}`, JSON.stringify({ ...entry, time: this.time }));
    return this.send();
  }

  // Resolves when nothing is left to send.
  send() {
    this.draw();
    return (this.sending ??= this.drain().finally(() => (this.sending = null)));
  }

  async drain() {
    // Once the page is left, what cannot be sent goes when it is opened again.
    for (let keys; (keys = this.keys.slice(0, 200)).length && (this.root.isConnected || !this.fault); this.draw()) {
      try {
        this.refused = (await this.post(this.route, this.read(keys))).refused;
        keys.forEach((key) => localStorage.removeItem(key));
        this.fault = "";
      } catch (error) {
        this.fault = error.reason ?? "The server cannot be reached.";
        this.draw();
        await pause(RETRY_MS);
      }
    }
  }

  async ask(path, options) {
    const response = await fetch(this.url + path, options);
    if (response.ok) return response;
    // A server that has restarted gives a new address when the page is drawn again.
    if (response.status === 404 && Date.now() > (this.asked ?? 0) + 5 * RETRY_MS) this.trigger("lost", (this.asked = Date.now()));
    throw { reason: response.status === 404 ? undefined : await response.text() };
  }

  async post(path, body) {
    return (await this.ask(path, { method: "POST", body: JSON.stringify(body) })).json();
  }

  draw(typing = false) {
    const [unsent, status] = [this.keys.length, this.root.querySelector(".saving")];
    const trouble = unsent && this.fault ? `${this.fault} ${unsent} unsaved, kept in this browser` : this.refused;
    status.textContent = trouble || (unsent || typing ? "Saving…" : "All saved");
    status.classList.toggle("late", Boolean(trouble));
  }
}

