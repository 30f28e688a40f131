"""Take the pictures in docs/images from the bundled demo.

python -m docs.screenshots
"""

import io
import os
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from benchmarks.browser import dashboard

IMAGES = Path(__file__).resolve().parent / "images"
# Each picture's page, window size and theme.
SHOTS = {
    "start": ("", (1440, 900), "light"),
    "rate": ("rate", (1440, 900), "light"),
    "fairness": ("fairness", (1440, 1000), "light"),
    "explanations": ("explanations", (1440, 1000), "dark"),
    "mitigation": ("mitigation", (1440, 1000), "light"),
    "review": ("review", (1440, 900), "light"),
    "presenting": ("tour?step=1&present=1&model=light-only", (1280, 720), "dark"),
}


def film_a_drag(page: Page, address: str) -> None:
    page.set_viewport_size({"width": 1366, "height": 768})
    page.emulate_media(color_scheme="light")
    page.goto(f"{address}/tune?model=light-only")
    page.locator(".tuner[aria-busy=false]").wait_for()
    page.wait_for_timeout(3000)
    handle = page.get_by_role("slider", name="L* dark threshold", exact=True).bounding_box()
    assert handle is not None
    x, y = handle["x"] + handle["width"] / 2, handle["y"] + handle["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    frames = []
    for pixels in range(0, 64, 4):
        page.mouse.move(x, y - pixels)
        page.wait_for_timeout(300)
        frames.append(Image.open(io.BytesIO(page.screenshot())))
    there_and_back = frames[1:] + frames[-2:0:-1]
    frames[0].save(IMAGES / "drag.webp", append_images=there_and_back, duration=130, quality=70)


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["TRUSTSKIN_HOME"] = home  # so that nobody's own marks are in the picture
        with dashboard("demo") as (page, address):
            page.add_init_script("localStorage.setItem('trustskin-name', 'rater 1')")
            film_a_drag(page, address)
            for name, (path, (width, height), theme) in SHOTS.items():
                page.set_viewport_size({"width": width, "height": height})
                page.emulate_media(color_scheme="dark" if theme == "dark" else "light")
                page.goto(f"{address}/{path}")
                page.get_by_role("heading").first.wait_for(state="attached")
                page.locator("[data-test-script-state=notRunning]").wait_for()
                page.wait_for_timeout(4000)
                Image.open(io.BytesIO(page.screenshot())).save(IMAGES / f"{name}.webp", quality=82)


if __name__ == "__main__":
    main()
