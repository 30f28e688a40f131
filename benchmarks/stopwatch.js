// Times a page from inside it, so that the time for talking to the browser is not counted.

const find = (selector) => document.querySelector(selector);

let messages = 0;
window.WebSocket = class extends WebSocket {
  constructor(...given) {
    super(...given);
    this.addEventListener("message", () => (messages += 1));
  }
};

const shadows = [];
const { attachShadow } = Element.prototype;
Element.prototype.attachShadow = function (options) {
  shadows.push(attachShadow.call(this, options));
  return shadows.at(-1);
};

// The server has sent the whole page. It may still be working on figures marked provisional.
const sent = (final) =>
  find("[data-test-script-state=notRunning]") || (!final && find("[data-stale=false] .following"));

const complete = () =>
  !find("[data-testid=stSkeleton], .chart[aria-busy=true]") &&
  [...document.querySelectorAll("[data-testid=stPlotlyChart]")].every((chart) => chart.querySelector(".trace")) &&
  [...document.images].every((image) => image.complete);

// A task posted from an animation frame runs once that frame has been laid out and painted.
const painted = () =>
  new Promise((resolve) =>
    requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(performance.now());
      port2.postMessage(0);
    }),
  );

// The time of the last frame that changed, once the page is complete and five frames have not.
async function drawn(started, final = false) {
  let changed = true, still = 0, last = 0, seen = messages;
  const deadline = performance.now() + 300_000;
  const observer = new MutationObserver(() => (changed = true));
  for (const root of [find("[data-testid=stMain]"), ...shadows]) {
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  }
  while (still < 5) {
    const now = await painted();
    if (now > deadline) throw new Error(`Never drawn: started ${!!started()}, sent ${!!sent(final)}, complete ${complete()}`);
    const busy = changed || messages > seen || !started() || !sent(final) || !complete();
    if (busy) [changed, seen, still, last] = [false, messages, 0, now];
    else still += 1;
  }
  observer.disconnect();
  return last;
}

async function redraw() {
  const [released, before] = [performance.now(), messages];
  const answered = () => messages > before;
  const first = await drawn(answered);
  const last = sent(true) ? first : await drawn(answered, true);
  return [(first - released) / 1000, (last - released) / 1000];
}

window.stopwatch = {
  // Call before the slider is released. Gives seconds to the redraw, and to its final figures.
  arm() {
    this.result = new Promise((resolve) =>
      addEventListener("pointerup", () => resolve(redraw()), { capture: true, once: true }),
    );
  },

  // Seconds since 1970 at which the page that is being loaded was first drawn in full.
  async loaded() {
    while (!find("[data-testid=stMain]")) await painted();
    const begun = () => find("[data-testid=stMain] :is(h1, h2, h3, h4, [data-testid=stTextInput], .js-plotly-plot, [data-testid=stAlert])");
    return (performance.timeOrigin + (await drawn(begun, true))) / 1000;
  },
};
