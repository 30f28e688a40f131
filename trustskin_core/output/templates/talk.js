// The saved talk's host: it turns the slides, and keeps the rules for the one tuning view.

const saved = JSON.parse(document.getElementById("data").textContent);
const slides = [...document.querySelectorAll("article")];
const TURNS = { ArrowRight: 1, PageDown: 1, " ": 1, ArrowLeft: -1, PageUp: -1 };
const tuner = new Tuner(null);
const state = { ...saved, letGo: true, pictures: saved.portraits ?? saved.outlines };
const links = slides.map(({ dataset }, at) => button(document.querySelector("nav"), dataset.name, () => turnTo(at)));
const place = () => Math.max(0, slides.findIndex(({ dataset }) => `#${dataset.name.toLowerCase()}` === location.hash));

function turnTo(at) {
  if (slides[at]) location.hash = slides[at].dataset.name.toLowerCase();
}

function change(changes = {}) {
  Object.assign(state, changes);
  const shown = place();
  slides.forEach((slide, at) => {
    slide.hidden = at !== shown;
    links[at].ariaPressed = at === shown;
  });
  document.body.classList.toggle("faces", state.pictures === saved.portraits);
  const live = slides[shown].querySelector(".live");
  const moved = settingsOf(state.settings, "") !== settingsOf(saved.settings, "");
  document.querySelector(".moved").hidden = !(live && moved);
  if (!live) return;
  if (tuner.root.parentElement !== live) live.append(tuner.root);
  tuner.receive({ ...state, parts: live.dataset.parts.split(" ") }, ({ id }) => change({ settings: tuner.settings, answered: id }));
}

function switchFaces() {
  if (!saved.portraits) return;
  const hiding = state.pictures === saved.portraits;
  document.querySelector("[name=faces]").textContent = hiding ? "Show faces (H)" : "Hide faces (H)";
  change({ pictures: hiding ? saved.outlines : saved.portraits });
}

for (const list of document.querySelectorAll("select")) {
  list.value = state[list.name];
  list.onchange = () => change({ [list.name]: list.value });
}
document.querySelector("[name=reset]").onclick = () => change({ settings: saved.settings });
document.querySelector("[name=faces]")?.addEventListener("click", switchFaces);
// After a click, Space should turn the slide and not press the button again.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
addEventListener("hashchange", () => change());
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key.toLowerCase() === "h") switchFaces();
  if (!(event.key in TURNS) || event.target.closest(event.key === " " ? "button, input, select" : "select")) return;
  event.preventDefault();
  turnTo(place() + TURNS[event.key]);
});
change();
