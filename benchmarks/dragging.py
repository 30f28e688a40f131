"""Redraws a second during a drag on Tune, beside the frame rate of the same page at rest.

python -m benchmarks.dragging [--work DIR]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.browser import dashboard
from benchmarks.tiling import AFFECTNET, tiled_study

SIZES = (3_000, AFFECTNET)
# What is dragged: its slider, its method, and the redraws a second to reach.
DRAGS = {
    "ITA threshold": ("ITA light threshold", "ita", 50),
    "L\\* threshold": ("L* light threshold", "hl", 50),
    "Override": ("brown R − G <", "hl", 30),
    "Plausibility": ("implausible Hue to", "hl", 30),
}

# The slider moves once a frame, over a quarter of the plot or track, so faces keep changing places
# in the gallery. A frame counts as a redraw only if a group's size changed in it.
_DRAG = """async (slider, [method, dragging]) => {
    const root = slider.closest('.tuner'), all = selector => [...root.querySelectorAll(selector)];
    const sizes = () => all(`.${method} td.size`).map(cell => cell.textContent).join();
    const faces = () => all('.groups figure').map(tile => tile.dataset.face);
    const { x, y } = slider.getBoundingClientRect(), sign = method === 'ita' ? -1 : 1;
    const point = (target, type, shift) => target.dispatchEvent(new PointerEvent(
        type, { bubbles: true, clientX: x + sign * shift, clientY: y + shift }));
    const move = step => {
        if (!slider.max) return point(window, 'pointermove', 2 * step);
        slider.value = (slider.ariaLabel.includes('Hue') ? 42 : 22) + step;
        slider.dispatchEvent(new Event('input'));
    };
    if (dragging) point(slider, 'pointerdown', 0);
    let frames = 0, redraws = 0, swapped = 0, shown = sizes(), pictured = faces();
    const start = performance.now();
    while (performance.now() - start < 4000) {
        if (dragging) move(Math.abs((frames + 21) % 40 - 20));
        frames++;
        await new Promise(requestAnimationFrame);
        redraws += sizes() !== shown;
        swapped += faces().filter((face, at) => face !== pictured[at]).length;
        [shown, pictured] = [sizes(), faces()];
    }
    return [(dragging ? redraws : frames) * 1000 / (performance.now() - start), swapped];
}"""


def measure(work: Path) -> None:
    print("| Faces | Dragging | Redraws a second | Target | At rest | Ratio | Faces swapped |")
    print("|---|---|---|---|---|---|---|")
    for size in SIZES:
        with dashboard(str(tiled_study(work, size))) as (page, address):
            page.set_viewport_size({"width": 1366, "height": 768})
            for title, (name, method, target) in DRAGS.items():
                page.goto(f"{address}/tune")
                page.locator(".hl .standing:not([data-words='Not tested'])").first.wait_for()
                page.locator("[data-test-script-state=notRunning]").wait_for()
                if "implausible" in name:
                    page.get_by_role("button", name="implausible", exact=True).click()
                slider = page.get_by_role("slider", name=name, exact=True)
                (floor, _), (ours, swapped) = (
                    slider.evaluate(_DRAG, [method, dragging]) for dragging in (False, True)
                )
                figures = f"{ours:.0f} | {target} | {floor:.0f} | {ours / floor:.2f} | {swapped}"
                print(f"| {size:,} | {title} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keep the large study (3 GB) here for next time")
    with tempfile.TemporaryDirectory() as scratch:
        measure(parser.parse_args().work or Path(scratch))
