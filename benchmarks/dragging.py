"""Redraws a second while a threshold is dragged, beside the frame rate of the same page at rest.

python -m benchmarks.dragging
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import trustskin_core as ts
from benchmarks.browser import dashboard
from trustskin_core.tables.names import EMOTIONS

SIZES = (3_000, 450_000)
TARGET = 30

# The pointer moves once a frame. A frame counts as a redraw only if a group's size changed in it.
_DRAG = """async (section, dragging) => {
    const handle = section.querySelector('.light .handle'), size = section.querySelector('td.size');
    const { x, y } = handle.getBoundingClientRect();
    const point = (target, type, shift) => dragging && target.dispatchEvent(new PointerEvent(
        type, { bubbles: true, clientX: x + shift, clientY: y + shift }));
    point(handle, 'pointerdown', 0);
    let frames = 0, redraws = 0, shown = size.textContent;
    const start = performance.now();
    while (performance.now() - start < 4000) {
        point(window, 'pointermove', 4 * Math.abs(frames++ % 20 - 10) - 20);
        await new Promise(requestAnimationFrame);
        redraws += size.textContent !== shown;
        shown = size.textContent;
    }
    return (dragging ? redraws : frames) * 1000 / (performance.now() - start);
}"""


def made_up_faces(size: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    label = random.choice(EMOTIONS, size)
    return pd.DataFrame(
        {
            "lab_l": random.normal(60, 12, size).clip(10, 95),
            "lab_a": random.normal(12, 3, size),
            "lab_b": random.normal(16, 4, size),
            "label": label,
            "prediction": np.where(random.random(size) < 0.5, label, random.choice(EMOTIONS, size)),
        }
    )


def main() -> None:
    print(
        f"| Faces | Plot | Redraws a second (target {TARGET}) | Frames a second at rest | Ratio |"
    )
    print("|---|---|---|---|---|")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            ts.import_table(made_up_faces(size), Path(scratch, "study"))
            with dashboard(str(Path(scratch, "study"))) as (page, address):
                for method, plot in (("ita", "histogram"), ("hl", "scatter")):
                    page.goto(f"{address}/tune")
                    page.locator(".st-key-Light-over figure").first.wait_for()
                    section = page.locator(f"section.{method}")
                    floor, ours = (section.evaluate(_DRAG, dragging) for dragging in (False, True))
                    print(f"| {size:,} | {plot} | {ours:.0f} | {floor:.0f} | {ours / floor:.2f} |")


if __name__ == "__main__":
    main()
