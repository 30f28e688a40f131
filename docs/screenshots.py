"""Take the pictures in docs/images from the bundled demo.

python -m docs.screenshots
"""

import io
import os
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.browser import dashboard

IMAGES = Path(__file__).resolve().parent / "images"
# Each picture's page, window size and theme.
SHOTS = {
    "start": ("", (1440, 900), "light"),
    "tune": ("tune", (1440, 780), "light"),
    "skin_tone": ("skin_tone", (1440, 1000), "dark"),
    "fairness": ("fairness", (1440, 1000), "light"),
    "explanations": ("explanations", (1440, 1000), "dark"),
    "mitigation": ("mitigation", (1440, 1000), "light"),
    "review": ("review", (1440, 900), "light"),
    "measurement": ("measurement", (1440, 1000), "light"),
    "presenting": ("tour?step=4&present=1", (1280, 720), "dark"),
}


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["TRUSTSKIN_HOME"] = home  # so that nobody's own marks are in the picture
        with dashboard("demo") as (page, address):
            for name, (path, (width, height), theme) in SHOTS.items():
                page.set_viewport_size({"width": width, "height": height})
                page.emulate_media(color_scheme="dark" if theme == "dark" else "light")
                page.goto(f"{address}/{path}")
                page.locator("h1").wait_for()
                page.locator("[data-test-script-state=notRunning]").wait_for()
                page.wait_for_timeout(4000)
                Image.open(io.BytesIO(page.screenshot())).save(IMAGES / f"{name}.webp", quality=82)


if __name__ == "__main__":
    main()
