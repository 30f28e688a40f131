// The audit's numbers from the groups' counts. They mirror stats/metrics.py and gaps.py,
// and the browser tests hold the two equal. What is undefined is null.

const ratio = (top, bottom) => (bottom > 0 ? top / bottom : null);
const total = (values) => values.reduce((sum, value) => sum + value, 0);
// A sum of weights, as a number of faces.
const whole = (count) => Math.max(0, Math.round(count));
// Kish's effective number of faces, from the sums of their weights and of the weights' squares.
const worthOf = (count, squares) => whole(count / Math.max(1, ratio(squares, count)));

// As Python formats it: an exact half, such as one face in eight, goes to the even digit.
function rounded(value, digits) {
  const half = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
  const text = (half ? (2 * Math.round((value * 10 ** digits) / 2)) / 10 ** digits : value).toFixed(digits);
  return text.replace("-", Number(text) ? "−" : "");
}

// A tally counts faces by true and predicted class, and ends with those that are not audited.
function metricsOf(tally, classes) {
  const [support, predicted, correct] = [0, 1, 2].map(() => Array(classes).fill(0));
  for (let label = 0; label < classes; label++) {
    correct[label] = tally[label * classes + label];
    for (let answer = 0; answer < classes; answer++) {
      support[label] += tally[label * classes + answer];
      predicted[answer] += tally[label * classes + answer];
    }
  }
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
  return { faces: whole(total(tally)), n, right: total(correct), support, predicted, perClass, macro, accuracy: ratio(total(correct), n) };
}

// From sums of weights to counts, as `without_traces` and `without_negatives` in stats/weighted.py.
// The group keeps its size, and `rest` takes up each change, so the groups still sum to everyone.
function settle(tally, rest, classes) {
  for (let label = 0; label < classes; label++) {
    const row = tally.slice(label * classes, (label + 1) * classes);
    const support = total(row) < 1 - 1e-9 ? 0 : total(row);
    const right = clamp(row[label], [0, support]);
    const wrong = row.map((count, answer) => (answer === label ? 0 : Math.max(0, count)));
    const scale = ratio(support - right, total(wrong)) ?? 0;
    row.forEach((count, answer) => {
      const at = label * classes + answer;
      tally[at] = answer === label ? right : wrong[answer] * scale;
      rest[at] += count - tally[at];
    });
    tally[classes ** 2] += total(row) - support;
    rest[classes ** 2] -= total(row) - support;
  }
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
