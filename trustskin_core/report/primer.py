"""L*, hue and ITA explained, for the dashboard and the talk."""

import numpy as np

from trustskin_core.output.markup import templates
from trustskin_core.tone.colour import Colours

_STEPS = np.linspace(0, 1, 12)


def _strip(lightness: np.ndarray, hue: np.ndarray, chroma: float = 22) -> str:
    angle = np.radians(hue)
    lab = np.column_stack(
        np.broadcast_arrays(lightness, chroma * np.cos(angle), chroma * np.sin(angle))
    )
    return ",".join(Colours.from_lab(lab).hex())


_ITA_RISE = 18 * np.tan(np.radians(-55 + 120 * _STEPS))
_IDEAS = (
    (
        "Lightness, L*",
        _strip(20 + 65 * _STEPS, np.array(55)),
        ("20", "85"),
        "How light a colour looks, from 0 for black to 100 for white. A darker photo of the same "
        "person has a lower L*.",
    ),
    (
        "Hue, H*",
        _strip(np.array(60), 20 + 65 * _STEPS),
        ("20°, redder", "yellower, 85°"),
        "The undertone, as an angle. The method H*-L* groups faces by lightness, and uses hue to "
        "catch some browns and to set aside colours that are not skin.",
    ),
    (
        "Individual typology angle, ITA",
        _strip(50 + _ITA_RISE, np.array(55)),
        ("−55°", "65°"),
        "Dermatology's one number for skin tone: lightness set against yellowness. Yellow light "
        "moves it too, even where the skin looks no darker.",
    ),
)


def primer_html() -> str:
    return templates().get_template("primer.html").render(ideas=_IDEAS)
