// The browser's half of address.py. It runs before Streamlit, with EVERYWHERE and ENTRY_OF set.

// Without this, a link straight to a page first looks for the server under that page's path.
window.__streamlit = { BACKEND_BASE_URL: new URL(".", location).href };

const LINKS = "a:is([data-testid^=stTopNav], [data-testid=stPageLink-NavLink], .face)";
const pageOf = (url) => url.pathname.split("/").at(-1) || "start";

// Streamlit's links start from a bare address. These go on from the present one.
function carried(target) {
  const url = new URL(target, location);
  const own = new Set(url.searchParams.keys());
  for (const [name, value] of new URLSearchParams(location.search)) {
    if (EVERYWHERE.includes(name) && !own.has(name)) url.searchParams.append(name, value);
  }
  return url;
}

function mendLinks(links = document.querySelectorAll(LINKS)) {
  for (const link of links) {
    if (link.origin !== location.origin) continue;
    if (link.href !== link.dataset.mended) link.dataset.bare = link.href;
    link.dataset.mended = carried(link.dataset.bare).href;
    if (link.href !== link.dataset.mended) link.href = link.dataset.mended;
    link.toggleAttribute("data-open", link.matches("[data-testid^=stTopNav]") && pageOf(link) === ENTRY_OF[pageOf(location)]);
    link.toggleAttribute("data-here", pageOf(link) === pageOf(location));
  }
}

// Streamlit adds an entry to the history for a page, and another for its query. Back should undo
// one thing that the viewer did, so only the first change after an action adds one.
let acted = false;
for (const kind of ["pointerup", "keydown", "change"]) addEventListener(kind, () => (acted = true), true);
// A pointer's click is the same action as its release.
addEventListener("click", (event) => (acted ||= !event.detail), true);
addEventListener("popstate", () => {
  acted = false;
  mendLinks();
});
const [push, replace] = [history.pushState.bind(history), history.replaceState.bind(history)];
const sorted = (url) => `${url.pathname}${[...url.searchParams].sort()}`;
history.pushState = (state, title, target) => {
  const asked = new URL(target, location);
  const turning = asked.pathname !== location.pathname;
  const url = moves.applied(turning || asked.searchParams.has("link") ? carried(asked) : asked);
  const changed = sorted(url) !== sorted(new URL(location));
  (turning || (acted && changed) ? push : replace)(state, title, url);
  if (changed) acted = false;
  mendLinks();
};
history.replaceState = (...given) => {
  replace(...given);
  mendLinks();
};

// Left to Streamlit, a click that asks for a new tab would open the page in this one.
addEventListener(
  "click",
  (event) => (event.ctrlKey || event.metaKey || event.shiftKey) && event.target.closest?.(LINKS) && event.stopPropagation(),
  true,
);

// A link inside a view is out of the observer's sight, and a press may open it in a new tab.
addEventListener("pointerdown", (event) => mendLinks(event.composedPath().filter((each) => each.matches?.("a.face"))), true);

// A face's link, on any page or in any view, is followed as Forward would be: with no new load.
addEventListener("click", (event) => {
  const link = event.composedPath().find((each) => each.matches?.("a.face"));
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  mendLinks([link]);
  push(null, "", link.href);
  dispatchEvent(new PopStateEvent("popstate"));
});

let frame = 0;
new MutationObserver(() => {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    mendLinks();
  });
}).observe(document, { childList: true, subtree: true, attributeFilter: ["href"] });
