// The browser's half of moves.py.
// A move is `{ set: { "hl.dark": 40 } }`, `{ reset: true }`, `{ undo: true }` or `{ page, search }`.

const moves = (window.moves = {
  // Those that the server has not answered. Every message has them all, so any message may be lost.
  waiting: [],
  made: 0,
  buttons: [],

  // It enters the address at once, for a reload, a new tab or Back that comes before the answer.
  make(move) {
    this.add(move);
    push(null, "", this.applied(new URL(location)));
    acted = false;
    mendLinks();
  },

  add(move) {
    this.waiting.push({ ...move, number: ++this.made });
    this.enable();
    this.send();
  },

  send() {
    this.tell?.({ visit: this.state.visit, moves: [...this.waiting], at: performance.now() });
  },

  // What the tuning view must lay over the rules that came with this answer.
  unanswered({ visit, answered }) {
    const later = this.waiting.filter(({ number }) => visit !== this.state.visit || number > answered);
    return later.reduce((settings, move) => (move.set ? { ...settings, ...move.set } : {}), {});
  },

  applied(url) {
    let settings = url.searchParams.getAll("set");
    for (const { set = {}, reset } of this.waiting.slice(this.waiting.findLastIndex((move) => move.page) + 1)) {
      settings = settings.filter((each) => !reset && !(each.split("=")[0] in set));
      settings.push(...Object.entries(set).map((pair) => pair.join("=")));
    }
    return this.waiting.length ? withSettings(url, settings) : url;
  },

  receive(state, tell, buttons) {
    const arrived = state.visit !== this.state?.visit;
    const left = this.waiting.filter(({ number }) => number > state.answered);
    const answered = left.length < this.waiting.length;
    Object.assign(this, { state, tell, buttons, waiting: left });
    if (answered) history.replaceState(null, "", this.applied(withSettings(new URL(location), state.settings)));
    if (arrived && left.length) this.send();
    this.enable();
  },

  enable() {
    for (const button of this.buttons) {
      button.disabled = !this.state.possible[button.name] && !this.waiting.some((move) => move.set || move.reset);
      button.onclick = () => this.make({ [button.name]: true });
    }
  },
});

function withSettings(url, settings) {
  url.searchParams.delete("set");
  for (const each of settings) url.searchParams.append("set", each);
  return url;
}

addEventListener("popstate", () => moves.add({ page: pageOf(location), search: location.search.slice(1) }));

// A server that has started again knows none of the page's controls until it has drawn them.
new MutationObserver(([{ target, oldValue }]) => {
  if (target.dataset.testConnectionState === "CONNECTED" && oldValue !== "CONNECTED") moves.send();
}).observe(document, { subtree: true, attributeOldValue: true, attributeFilter: ["data-test-connection-state"] });
