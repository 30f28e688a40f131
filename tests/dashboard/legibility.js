// Text that a viewer cannot read, in HTML, SVG and shadow roots. Text drawn on a canvas is not seen.
// `faults` and `foundByAxe` give one line for each finding. Both need axe-core in the page.

window.legibility = (() => {
  const SLACK = 1.5; // pixels
  // A line's box is taller than its letters, so the boxes of neighbouring lines may overlap.
  const INKED = 0.6;
  // Nobody means these to scroll sideways.
  const NEVER_SIDEWAYS = "[data-testid=stMain], [data-testid=stSidebarContent], [role=tablist]";
  const NAME_RULES = [
    ...["button-name", "input-button-name", "link-name", "select-name", "summary-name", "label"],
    ...["image-alt", "input-image-alt", "role-img-alt", "svg-img-alt", "frame-title", "empty-heading"],
    ...["command", "dialog", "input-field", "meter", "progressbar", "tab", "toggle-field", "tooltip"].map(
      (role) => `aria-${role}-name`,
    ),
  ];

  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
  const ancestors = (element) => (element ? [element, ...ancestors(parentOf(element))] : []);
  const quoted = (text) => `“${text.trim().replace(/\s+/g, " ").slice(0, 60)}”`;
  const isShown = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });

  function* within(node) {
    yield node;
    for (const child of (node.shadowRoot ?? node).childNodes) yield* within(child);
    if (node.assignedNodes) for (const child of node.assignedNodes()) yield* within(child);
  }

  const elements = (scope, selector) => [...within(scope)].filter((node) => node.matches?.(selector));

  function cornersOf({ x, y, width, height }, matrix) {
    const [top, bottom] = [y + (height * (1 - INKED)) / 2, y + (height * (1 + INKED)) / 2];
    const corners = [[x, top], [x + width, top], [x + width, bottom], [x, bottom]];
    return corners.map((corner) => new DOMPoint(...corner).matrixTransform(matrix));
  }

  function boundsOf(corners) {
    const [xs, ys] = ["x", "y"].map((axis) => corners.map((corner) => corner[axis]));
    return { x: [Math.min(...xs), Math.max(...xs)], y: [Math.min(...ys), Math.max(...ys)] };
  }

  // Each line of text, with its corners on the screen. SVG text can be slanted.
  function linesIn(scope) {
    const [lines, seen, range] = [[], new Set(), new Range()];
    for (const node of within(scope)) {
      if (node.nodeType !== Node.TEXT_NODE || !/[^\s\u200b]/.test(node.data)) continue;
      const parent = ancestors(parentOf(node)).find((each) => getComputedStyle(each).display !== "contents");
      const drawn = parent.closest("tspan.line, text");
      if (!isShown(parent) || seen.has(drawn)) continue;
      if (drawn) seen.add(drawn);
      else range.selectNodeContents(node);
      for (const box of drawn ? [drawn.getBBox()] : range.getClientRects()) {
        if (box.width < 1 || box.height < 1) continue;
        const corners = cornersOf(box, drawn?.getScreenCTM() ?? undefined);
        const line = { node, element: drawn ?? parent, text: (drawn ?? node).textContent, corners };
        lines.push(framed({ ...line, bounds: boundsOf(corners) }));
      }
    }
    return lines.filter((line) => !line.forScreenReaders);
  }

  // Adds what cuts the line off, the box in which it scrolls, and whether it is scrolled out of view.
  function framed(line) {
    const beyond = (axis, [low, high]) => Math.max(low - line.bounds[axis][0], line.bounds[axis][1] - high);
    const scrolls = {};
    let position = "static";
    for (const element of ancestors(line.element)) {
      const style = getComputedStyle(element);
      if (position === "fixed") break;
      if (position === "absolute" && style.position === "static") continue;
      position = style.position;
      const isBox = element instanceof SVGElement ? !element.ownerSVGElement : !/^(inline|contents)$/.test(style.display);
      if (!isBox || style.overflow === "visible" || element.matches("html, body")) continue;
      const { left, right, top, bottom, width, height } = element.getBoundingClientRect();
      if (width <= 1 && height <= 1) return { forScreenReaders: true };
      for (const [axis, span, overflow] of [["x", [left, right], style.overflowX], ["y", [top, bottom], style.overflowY]]) {
        const outside = overflow !== "visible" && beyond(axis, span) > SLACK;
        if (/auto|scroll/.test(overflow) && !(axis === "x" && element.matches(NEVER_SIDEWAYS))) {
          scrolls[axis] = true;
          line.scroller ??= element;
          line.scrolledAway ||= outside;
        } else if (!scrolls[axis]) line.cut ||= outside;
      }
    }
    if (!scrolls.x) line.cut ||= beyond("x", [0, innerWidth]) > SLACK;
    if (position === "fixed" && !scrolls.y) line.cut ||= beyond("y", [0, innerHeight]) > SLACK;
    return line;
  }

  // Two rectangles overlap unless the direction of one of their sides separates them.
  function overlap(one, other) {
    return [one, other].every((corners) =>
      [1, 3].every((at) => {
        const [dx, dy] = [corners[at].x - corners[0].x, corners[at].y - corners[0].y];
        const [a, b] = [one, other].map((each) => each.map(({ x, y }) => (x * dx + y * dy) / Math.hypot(dx, dy)));
        return Math.min(Math.max(...a) - Math.min(...b), Math.max(...b) - Math.min(...a)) > SLACK;
      }),
    );
  }

  function* overprinted(lines) {
    const sorted = lines.filter((line) => !line.cut).sort((a, b) => a.bounds.y[0] - b.bounds.y[0]);
    for (const [at, one] of sorted.entries()) {
      for (let next = at + 1; sorted[next]?.bounds.y[0] < one.bounds.y[1]; next++) {
        const other = sorted[next];
        const apart = one.scroller !== other.scroller && (one.scrolledAway || other.scrolledAway);
        if (apart || one.node === other.node || !overlap(one.corners, other.corners)) continue;
        yield `overprinted: ${quoted(one.text)} and ${quoted(other.text)}${placeOf(one.element)}`;
      }
    }
  }

  function placeOf(element) {
    const chart = element.closest(".chart");
    return chart ? ` in the chart ${quoted(chart.ariaLabel ?? "")}` : "";
  }

  // What is typed can be scrolled. A list's choice and a placeholder cannot.
  function* cutInFields(scope) {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    for (const field of elements(scope, "input:is([role=combobox], :placeholder-shown)").filter(isShown)) {
      const { fontSize, fontFamily, paddingLeft, paddingRight } = getComputedStyle(field);
      const text = field.value || field.placeholder;
      pen.font = `${fontSize} ${fontFamily}`;
      const room = field.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
      if (text && pen.measureText(text).width > room + SLACK) yield `cut off: ${quoted(text)}`;
    }
  }

  function colourOf(css, opacity = 1) {
    const [red, green, blue, alpha = 1] = css.match(/[\d.]+/g) ?? [0, 0, 0, 0];
    return new axe.commons.color.Color(+red, +green, +blue, alpha * opacity);
  }

  function paintOf(element, part = "fill") {
    const opacities = ancestors(element).map((each) => getComputedStyle(each).opacity);
    const style = getComputedStyle(element);
    return colourOf(style[part], opacities.reduce((all, each) => all * each, style[`${part}Opacity`]));
  }

  // On dark paper, a point or a line needs WCAG's contrast for graphics, in its fill or its outline.
  function* lostInTheDark(chart, paper) {
    const { flattenColors, getContrast } = axe.commons.color;
    if (paper.getRelativeLuminance() > 0.5) return;
    for (const mark of elements(chart, ".scatterlayer :is(.point, .js-line), .errorbar path")) {
      const parts = parseFloat(getComputedStyle(mark).strokeWidth) ? ["fill", "stroke"] : ["fill"];
      const paints = parts.map((part) => paintOf(mark, part)).filter((paint) => paint.alpha);
      const faint = paints.length && paints.every((paint) => getContrast(paper, flattenColors(paint, paper)) < 3);
      if (faint) yield `faint: a point or a line${placeOf(mark)}`;
    }
  }

  // The colour of a bar, a shape or a heatmap's picture at a point of the screen.
  async function painterOf(element) {
    const { left, top, width, height } = element.getBoundingClientRect();
    const covers = (x, y) => x > left && x < left + width && y > top && y < top + height;
    if (!element.matches("image")) return (x, y) => covers(x, y) && paintOf(element);
    const picture = Object.assign(new Image(), { src: element.href.baseVal });
    await picture.decode();
    const pen = new OffscreenCanvas(width + 1, height + 1).getContext("2d", { willReadFrequently: true });
    pen.drawImage(picture, 0, 0, width, height);
    return (x, y) => {
      const [red, green, blue, alpha] = pen.getImageData(x - left, y - top, 1, 1).data;
      return new axe.commons.color.Color(red, green, blue, alpha / 255);
    };
  }

  // axe-core leaves SVG text unjudged. The least contrast is WCAG's, for text of ordinary size.
  async function faintInCharts(scope, lines) {
    const { flattenColors, getContrast } = axe.commons.color;
    const found = [];
    for (const chart of elements(scope, ".chart")) {
      if (!chart.ariaLabel) found.push("name: a chart has none");
      const under = elements(chart, "image, .bars path, .shapelayer path, .annotation .bg");
      const painters = await Promise.all(under.map(painterOf));
      const paper = colourOf(getComputedStyle(chart).backgroundColor);
      found.push(...lostInTheDark(chart, paper));
      for (const { element, text, bounds } of lines) {
        if (!(element instanceof SVGElement && chart.contains(element))) continue;
        const middle = [bounds.x, bounds.y].map(([low, high]) => (low + high) / 2);
        const layers = painters.map((paint) => paint(...middle)).filter(Boolean);
        const ground = layers.reduce((below, layer) => flattenColors(layer, below), paper);
        const ink = flattenColors(paintOf(element), ground);
        const ratio = getContrast(ground, ink);
        const colours = `${ink.toHexString()} on ${ground.toHexString()}`;
        if (ratio < 4.5) found.push(`contrast: ${ratio.toFixed(2)}, ${colours}: ${quoted(text)}${placeOf(element)}`);
      }
    }
    return found;
  }

  async function foundByAxe(scope) {
    const options = {
      runOnly: ["color-contrast", ...NAME_RULES],
      // Otherwise it passes no judgement on a single digit, or on the tabs.
      checks: { "color-contrast": { options: { ignoreLength: true, ignorePseudo: true } } },
      resultTypes: ["violations"],
      elementRef: true,
      selectors: false,
    };
    const { violations } = await axe.run({ include: [scope], exclude: [".main-svg"] }, options);
    return violations.flatMap(({ id, nodes }) =>
      nodes.map(({ element, html, any }) => {
        if (id !== "color-contrast") return `${id}: ${html.slice(0, 200)}`;
        const { contrastRatio, fgColor, bgColor } = any[0].data;
        return `contrast: ${contrastRatio}, ${fgColor} on ${bgColor}: ${quoted(element.textContent)}`;
      }),
    );
  }

  async function faults(scope) {
    const lines = linesIn(scope);
    const cut = lines.filter((line) => line.cut).map((line) => `cut off: ${quoted(line.text)}${placeOf(line.element)}`);
    return [...cut, ...cutInFields(scope), ...overprinted(lines), ...(await faintInCharts(scope, lines))];
  }

  // Nothing is being computed or drawn, and nothing has moved for several looks in a row.
  let [last, alike] = [null, 0];
  function isStill() {
    const WORKING = "[aria-busy=true], [data-stale=true], [data-testid=stSkeleton], [data-testid=stSpinner], [data-test-script-state]:not([data-test-script-state=notRunning])";
    const all = elements(document.body, "*");
    const busy = document.fonts.status !== "loaded" || all.some((each) => each.matches(WORKING));
    const places = all.filter((each) => each.matches("svg, canvas, details, h1, [role=dialog]")).map((each) => each.getBoundingClientRect());
    const now = JSON.stringify([location.href, all.length, places]);
    [last, alike] = [now, !busy && now === last ? alike + 1 : 0];
    return alike >= 3 && !(last = null);
  }

  return { faults, foundByAxe, isStill };
})();
