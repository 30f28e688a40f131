// The audit's numbers from counts per slider step. They mirror fairness/metrics.py and gaps.py,
// and the browser tests hold the two equal. What is undefined is null.

const ratio = (top, bottom) => (bottom > 0 ? top / bottom : null);
const total = (values) => values.reduce((sum, value) => sum + value, 0);

// running[slot] tallies every face in that slot or a lower one.
function runningTallies(method) {
  const bySlot = new Map(method.free.map(([slot, ...tally]) => [slot, tally]));
  let sum = method.held[0].map(() => 0);
  return Array.from({ length: 2 * method.steps.length + 1 }, (_, slot) => {
    const tally = bySlot.get(slot);
    if (tally) sum = sum.map((count, at) => count + tally[at]);
    return sum;
  });
}

// Each group's tally, with the thresholds on these steps. A face on a threshold is Medium.
function groupTallies(method, running, dark, light) {
  const [below, notAbove, all] = [running[2 * dark], running[2 * light + 1], running.at(-1)];
  const moved = [
    all.map((count, at) => count - notAbove[at]),
    notAbove.map((count, at) => count - below[at]),
    below,
  ];
  return method.held.map((held, group) => held.map((count, at) => count + (moved[group]?.[at] ?? 0)));
}

function metricsOf([faces, ...counts]) {
  const classes = counts.length / 3;
  const [support, predicted, correct] = [0, 1, 2].map((part) =>
    counts.slice(part * classes, (part + 1) * classes),
  );
  const perClass = {
    precision: support.map((n, at) => (n && !predicted[at] ? 0 : ratio(correct[at], predicted[at]))),
    recall: support.map((n, at) => ratio(correct[at], n)),
    f1: support.map((n, at) => (n ? (2 * correct[at]) / (n + predicted[at]) : null)),
  };
  const macro = (name) => {
    const present = perClass[name].filter((_, at) => support[at]);
    return ratio(total(present), present.length);
  };
  const n = total(support);
  return { faces, n, support, predicted, perClass, macro, accuracy: ratio(total(correct), n) };
}

function spread(values) {
  const defined = values.filter((value) => value !== null);
  return defined.length < 2 ? null : Math.max(...defined) - Math.min(...defined);
}

function gapsOf(groups) {
  const perClass = groups[0].support
    .map((_, at) => spread(groups.map((group) => group.perClass.recall[at])))
    .filter((gap) => gap !== null);
  return {
    f1: spread(groups.map((group) => group.macro("f1"))),
    accuracy: spread(groups.map((group) => group.accuracy)),
    tpr: spread(groups.map((group) => group.macro("recall"))),
    eod: perClass.length ? Math.max(...perClass) : null,
  };
}
