// Polygons on the plane of hue and L*: where an override can reach, and what a lasso holds.

const LEVELS = 12;

// As tone/colour.py has it. No face is grouped by this: it only draws the outline.
function hueAndLightness(rgb) {
  const [r, g, b] = rgb.map((value) => (value <= 10.31 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4));
  const [x, y, z] = [
    0.43395 * r + 0.37621 * g + 0.18984 * b,
    0.21267 * r + 0.71515 * g + 0.07218 * b,
    0.01776 * r + 0.10947 * g + 0.87277 * b,
  ].map((share) => (share > 0.008856 ? Math.cbrt(share) : 7.787 * share + 4 / 29));
  return [plottedHue(((Math.atan2(200 * (y - z), 500 * (x - y)) * 180) / Math.PI + 360) % 360), 116 * y - 16];
}

const levels = (low, high) =>
  low > high ? [] : Array.from({ length: LEVELS + 1 }, (_, at) => low + ((high - low) * at) / LEVELS);

// A convex polygon around the colours that an override catches. Within it, chroma decides.
function overrideHull(settings, key) {
  const [r, g, b, descending, mostRG, mostGB] = ["r", "g", "b", "descending", "max_r_minus_g", "max_g_minus_b"].map(
    (name) => settings[`${key}.${name}`],
  );
  const points = [];
  const [lowest, highest] = descending ? [b[0], r[1]] : [0, 255];
  for (const green of levels(Math.max(g[0], r[0] - mostRG, lowest), Math.min(g[1], b[1] + mostGB, highest))) {
    const blues = levels(Math.max(b[0], green - mostGB), Math.min(b[1], descending ? green : 255));
    for (const red of levels(Math.max(r[0], descending ? green : 0), Math.min(r[1], green + mostRG))) {
      for (const blue of blues) points.push(hueAndLightness([red, green, blue]));
    }
  }
  return hull(points);
}

// The hull, cut to the hues that count and to the plot.
function overrideOutline(uncut, settings, key, hues, lightness) {
  const limits = [settings[`${key}.hue`], ...(settings["plausible.enabled"] ? [settings["plausible.hue"]] : [])]
    .filter(([low, high]) => high <= 240 || low > 240)
    .map((ends) => [0, ends.map(plottedHue)]);
  return [...limits, [0, hues], [1, lightness]].reduce(
    (polygon, [axis, [low, high]]) => cut(cut(polygon, axis, low, 1), axis, high, -1),
    uncut,
  );
}

function hull(points) {
  points.sort((one, other) => one[0] - other[0] || one[1] - other[1]);
  const half = (ordered) => {
    const kept = [];
    for (const point of ordered) {
      while (kept.length > 1) {
        const from = kept[kept.length - 2];
        const to = kept[kept.length - 1];
        if ((to[0] - from[0]) * (point[1] - from[1]) > (to[1] - from[1]) * (point[0] - from[0])) break;
        kept.pop();
      }
      kept.push(point);
    }
    return kept.slice(0, -1);
  };
  return [...half(points), ...half(points.reverse())];
}

// The part of a polygon on one side of a line.
function cut(polygon, axis, edge, side) {
  return polygon.flatMap((to, at) => {
    const from = polygon.at(at - 1);
    const [was, is] = [from, to].map((corner) => side * (corner[axis] - edge) >= 0);
    const share = (edge - from[axis]) / (to[axis] - from[axis]);
    const crossing = from.map((value, along) => (along === axis ? edge : value + share * (to[along] - value)));
    return [...(was === is ? [] : [crossing]), ...(is ? [to] : [])];
  });
}

// By the even-odd rule.
function inside(polygon, x, y) {
  let odd = false;
  for (let at = 0, before = polygon.length - 1; at < polygon.length; before = at++) {
    const [from, to] = [polygon[before], polygon[at]];
    if (from[1] > y !== to[1] > y && x < from[0] + ((y - from[1]) * (to[0] - from[0])) / (to[1] - from[1])) odd = !odd;
  }
  return odd;
}
