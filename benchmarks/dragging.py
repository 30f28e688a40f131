"""Redraws a second during a drag on Tune, beside the frame rate of the same page at rest.

python -m benchmarks.dragging [--work DIR]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.browser import dashboard
from benchmarks.tiling import AFFECTNET, tiled_study

SIZES = (3_000, AFFECTNET)
# The redraws to reach, as a share of the frames at rest.
TARGET = 0.8
# What is dragged: its slider and its method.
DRAGS = {
    "ITA threshold": ("ITA light threshold", "ita"),
    "L\\* threshold": ("L* light threshold", "hl"),
    "Rated threshold": ("Rated light threshold", "rated"),
    "Override": ("brown R − G <", "hl"),
    "Plausibility": ("implausible Hue to", "hl"),
}

# The slider moves once a frame, over a quarter of the plot or track, so faces keep changing places
# in the gallery. A frame counts as a redraw only if a group's size changed in it. Ratings are
# whole steps, so their threshold crosses one in each frame.
_DRAG = """async (slider, [method, dragging]) => {
    const root = slider.closest('.tuner'), all = selector => [...root.querySelectorAll(selector)];
    const sizes = () => all(`.${method} td.size`).map(cell => cell.textContent).join();
    const faces = () => all('.groups figure').map(tile => tile.dataset.face);
    const { x, y } = slider.getBoundingClientRect(), sign = method === 'ita' ? -1 : 1;
    const point = (target, type, shift) => target.dispatchEvent(new PointerEvent(
        type, { bubbles: true, clientX: x + sign * shift, clientY: y + shift }));
    const { plot } = root.getRootNode().tuner.panels[0];
    const move = step => {
        if (method === 'rated') return point(
            window, 'pointermove', (1 - Math.abs(step % 6 - 3)) * (plot.x(1) - plot.x(0)));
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
    const seconds = (performance.now() - start) / 1000;
    return [frames / seconds, redraws / seconds, swapped];
}"""


def measure(work: Path) -> None:
    print("| Faces | Dragging | Frames | Redraws | At rest | Ratio | Target | Faces swapped |")
    print("|---|---|---|---|---|---|---|---|")
    for size in SIZES:
        with dashboard(str(tiled_study(work, size))) as (page, address):
            page.set_viewport_size({"width": 1366, "height": 768})
            for title, (name, method) in DRAGS.items():
                page.goto(f"{address}/tune?beside={'rated' if method == 'rated' else 'ita'}")
                page.locator(".hl .standing:not([data-words='Not tested'])").first.wait_for()
                page.locator("[data-test-script-state=notRunning]").wait_for()
                if "implausible" in name:
                    page.get_by_role("button", name="implausible", exact=True).click()
                slider = page.get_by_role("slider", name=name, exact=True)
                (floor, _, _), (frames, ours, swapped) = (
                    slider.evaluate(_DRAG, [method, dragging]) for dragging in (False, True)
                )
                figures = f"{frames:.0f} | {ours:.0f} | {floor:.0f} | {ours / floor:.2f} | {TARGET}"
                print(f"| {size:,} | {title} | {figures} | {swapped} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keep the large study (3 GB) here for next time")
    with tempfile.TemporaryDirectory() as scratch:
        measure(parser.parse_args().work or Path(scratch))
