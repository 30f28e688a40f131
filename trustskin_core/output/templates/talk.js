// The saved talk's host: it turns the slides, and keeps the rules for the one tuning view.

const saved = JSON.parse(document.getElementById("data").textContent);
const slides = [...document.querySelectorAll("article")];
const TURNS = { ArrowRight: 1, PageDown: 1, " ": 1, ArrowLeft: -1, PageUp: -1 };
const tuner = new Tuner(null);
const state = { ...saved, letGo: true, pictures: saved.portraits ?? saved.outlines };
// It follows the slide's name in the address, so that a reload or a copied link shows no face.
const HIDDEN = "&faces=hidden";
const links = slides.map(({ dataset }, at) => button(document.querySelector("nav"), dataset.name, () => turnTo(at)));
const hashOf = (slide) => `#${slide.dataset.name.toLowerCase()}`;
const place = () => Math.max(0, slides.findIndex((slide) => hashOf(slide) === location.hash.replace(HIDDEN, "")));
const facesHidden = () => Boolean(saved.portraits) && state.pictures === saved.outlines;
const addressOf = (at) => hashOf(slides[at]) + (facesHidden() ? HIDDEN : "");

function turnTo(at) {
  if (slides[at]) location.hash = addressOf(at);
}

// An address can hide the faces, but only H shows them again: Back must not.
function showAddress() {
  change(location.hash.endsWith(HIDDEN) ? { pictures: saved.outlines } : {});
}

function change(changes = {}) {
  Object.assign(state, changes);
  const shown = place();
  slides.forEach((slide, at) => {
    slide.hidden = at !== shown;
    links[at].ariaPressed = at === shown;
  });
  if (location.hash.endsWith(HIDDEN) !== facesHidden()) location.replace(addressOf(shown));
  const toggle = document.querySelector("[name=faces]");
  if (toggle) toggle.textContent = facesHidden() ? "Show faces (H)" : "Hide faces (H)";
  document.body.classList.toggle("faces", state.pictures === saved.portraits);
  const live = slides[shown].querySelector(".live");
  const moved = settingsOf(state.settings, "") !== settingsOf(saved.settings, "");
  document.querySelector(".moved").hidden = !(live && moved);
  if (!live) return;
  if (tuner.root.parentElement !== live) live.append(tuner.root);
  tuner.receive({ ...state, parts: live.dataset.parts.split(" ") }, (moved) => change({ settings: { ...state.settings, ...moved } }));
}

function switchFaces() {
  if (saved.portraits) change({ pictures: facesHidden() ? saved.portraits : saved.outlines });
}

for (const list of document.querySelectorAll("select")) {
  list.value = state[list.name];
  list.onchange = () => change({ [list.name]: list.value });
}
document.querySelector("[name=reset]").onclick = () => change({ settings: saved.settings });
document.querySelector("[name=faces]")?.addEventListener("click", switchFaces);
// After a click, Space should turn the slide and not press the button again.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
addEventListener("hashchange", showAddress);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key.toLowerCase() === "h") switchFaces();
  if (!(event.key in TURNS) || event.target.closest(event.key === " " ? "button, input, select" : "select")) return;
  event.preventDefault();
  turnTo(place() + TURNS[event.key]);
});
showAddress();
