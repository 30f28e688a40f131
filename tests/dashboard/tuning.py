"""Reading and moving the tuning view, in the dashboard or in a saved talk."""

import numpy as np
import pytest
from playwright.sync_api import expect

import trustskin_core as ts
from trustskin_core.output.table import THIN_CELL
from trustskin_core.output.units import in_points
from trustskin_core.questions.continuous.figures import method_errors
from trustskin_core.report.audit import Audit
from trustskin_core.stats.metrics import METRICS
from trustskin_core.tables.names import real_classes

# The rules are read off the handles, the tracks' figures and the chips, as a viewer would.
_SHOWN = """async tuner => {
    await new Promise(requestAnimationFrame);
    const all = (selector, within = tuner) => [...within.querySelectorAll(selector)];
    const count = node => parseInt(node.textContent.replaceAll(',', ''));
    const method = section => ({
        title: section.querySelector('h3').textContent,
        texts: all('.value, .figure', section).map(each => each.textContent),
        thin: all('.cell', section).map(cell => cell.matches('.thin')),
        sizes: all('td.size', section).map(count),
        cells: all('.value', section).map(cell => JSON.parse(cell.dataset.value)),
        gaps: Object.fromEntries(all('[data-gap]', section).map(
            cell => [cell.dataset.gap, JSON.parse(cell.dataset.value)])),
        counts: all('.cell small', section).map(cell => cell.textContent.replaceAll(',', '')),
        shares: all('.match b', section).map(share => JSON.parse(share.dataset.value)),
        few: all('.match small', section).map(few => +(few.textContent.match(/\\d+/) ?? 30)),
        thresholds: all('.handle', section).map(handle => +handle.ariaValueNow),
    });
    return {
        methods: Object.fromEntries(all('.upper section').map(at => [at.className, method(at)])),
        bounds: all('.track').map(track =>
            `${track.dataset.key}=${all('input', track).map(input => input.ariaValueText)}`),
        caught: all('.chip .count').map(count),
    };
}"""


def ready(page):
    expect(page.locator(".tuner")).to_have_attribute("aria-busy", "false")


def agrees_with_python(page, cohort, metric="recall", rules=None, beside="ita"):
    """Compare every number with an audit under the rules that are shown, and give that audit."""
    shown = page.locator(".tuner").evaluate(_SHOWN)
    thresholds = [
        f"{name}.{end}={value}"
        for name, method in shown["methods"].items()
        for end, value in zip(("dark", "light"), method["thresholds"], strict=True)
    ]
    result = Audit.of(cohort, (rules or ts.Rules()).set(*thresholds, *shown["bounds"]))
    assert list(shown["methods"]) == [beside, "hl"]
    for name, method in shown["methods"].items():
        audit = result.methods[name]
        scores = getattr(audit.metrics, metric)
        shown_scores = scores[:, : len(real_classes(audit.classes))]
        cells = np.column_stack([shown_scores, audit.metrics.macro(scores)])[:3].ravel()
        assert method["sizes"] == list(audit.sizes.values())[:3]
        assert np.array(method["cells"], float) == pytest.approx(cells, abs=1e-12, nan_ok=True)
        assert method["gaps"] == pytest.approx({key: gap.value for key, gap in audit.gaps.items()})
        behind = audit.metrics.behind(metric)[:, : len(real_classes(audit.classes))]
        counts = np.column_stack([behind, audit.metrics.n])[:3].ravel()
        assert method["counts"] == [
            "" if np.isnan(cell) else str(round(n)) for cell, n in zip(cells, counts, strict=True)
        ]
        assert method["title"] == audit.title[0].upper() + audit.title[1:]
        assert method["texts"] == [
            *("" if rate is None else f"{rate:.0%}" for rate in method["cells"]),
            *(" points" if gap is None else in_points(gap) for gap in method["gaps"].values()),
        ]
        share = METRICS["precision" if metric == "precision" else "recall"].share
        worth = audit.quick_uncertainty.resamples.worth(share)[:, : behind.shape[1]]
        worth = np.column_stack([worth, list(audit.worth.values())])[:3].ravel()
        assert method["thin"] == list(np.isnan(cells) | (worth < THIN_CELL))
        match = result.thresholds(name).dark_group
        shares = [match.caught, match.rated_dark] if match else []
        assert method["shares"] == pytest.approx([each.value for each in shares])
        assert method["few"] == [min(each.ratings, 30) for each in shares]
    caught = [*result.groups.caught.values(), result.groups.implausible.sum()]
    assert shown["caught"] == (caught if shown["bounds"] else [])
    return result


def values_agree_with_python(page, study, target):
    """The same under valence or arousal. It gives what each method shows."""
    shown = page.locator(".tuner").evaluate(_SHOWN)["methods"]
    thresholds = [
        f"{name}.{end}={value}"
        for name, method in shown.items()
        for end, value in zip(("dark", "light"), method["thresholds"], strict=True)
    ]
    result = ts.audit(study, target=target, rules=ts.Rules().set(*thresholds))
    for name, method in shown.items():
        found = method_errors(result, name)
        groups = list(found.groups.values())[:3]
        cells = [getattr(group, metric) for group in groups for metric in found.gaps]
        assert method["cells"] == pytest.approx(cells, abs=1e-12)
        assert method["thin"] == [at.effective_n < THIN_CELL for at in groups for _ in found.gaps]
        assert method["counts"] == [str(group.n) for group in groups for _ in found.gaps]
        assert method["gaps"] == pytest.approx({key: gap.value for key, gap in found.gaps.items()})
    return shown


def grab(page, name):
    """Press on a threshold's handle, or on a bound's thumb."""
    start = page.get_by_role("slider", name=name, exact=True).evaluate(
        """handle => {
            const { x, y, width, height } = handle.getBoundingClientRect();
            const along = handle.max ? 7 + (width - 14) * handle.value / handle.max : width / 2;
            return [x + along, y + height / 2];
        }"""
    )
    page.mouse.move(*start)
    page.mouse.down()
    return start


def point(page, method, x, y):
    """Where these values are on the screen."""
    return page.locator(f"section.{method} .front").evaluate(
        """(canvas, [at, x, y]) => {
            const { plot } = (canvas.getRootNode().tuner ?? tuner).panels[at];
            const { left, top } = canvas.getBoundingClientRect();
            return [left + plot.x(x), top + plot.y(y)];
        }""",
        [int(method == "hl"), x, y],
    )


def tiles(page, part=".groups"):
    """Each tile's place in the view's order of faces, or None, row by row."""
    return page.locator(f".gallery {part} .row").evaluate_all(
        """rows => rows.map(row =>
            [...row.children].map(tile => tile.dataset.face ? +tile.dataset.face : null))"""
    )


# What is cut, covered or out of the window.
FAULTS = """tuner => {
    const all = selector => [...tuner.querySelectorAll(selector)].filter(at => at.offsetParent);
    const box = node => node.getBoundingClientRect();
    const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1
        && a.top < b.bottom - 1 && b.top < a.bottom - 1;
    const texts = all('h3, h4, th, dt, .standing, figcaption, .chip, label, .handle, output, '
        + '.heading span, .match b, .match small, .figure, .cell, .plain');
    return [
        ...[...texts, ...all('.across, .chips, .match')].filter(at =>
            getComputedStyle(at).display !== 'inline' && at.scrollWidth > at.clientWidth + 1),
        ...all('.handle').filter(handle => texts.some(at => at !== handle
            && meet(box(at), box(handle)))),
        ...[...texts, ...all('canvas, .picture, .track')].filter(at =>
            box(at).bottom > innerHeight || box(at).right > box(tuner).right + 1
            || box(at).left < box(tuner).left - 1),
    ].map(at => at.outerHTML.slice(0, 90) + at.textContent.slice(0, 40));
}"""
