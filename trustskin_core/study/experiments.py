"""How the deletion test, the probe and the lighting experiment store their results."""

import pyarrow as pa

from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.model_store import ModelStore
from trustskin_core.study.schema import KEYS
from trustskin_core.study.shards import Shards
from trustskin_core.tone.light import Light

# The percentages of the crop that are blurred, one after the other.
DELETED = (10, 20, 30, 40, 50)
BY_MAP = tuple(f"map_{share}" for share in DELETED)
AT_RANDOM = tuple(f"random_{share}" for share in DELETED)
# Probabilities of the predicted class. `checksum` is that of the map which was tested.
DELETION = pa.schema(
    [
        *KEYS,
        ("checksum", pa.uint32()),
        *((name, pa.float32()) for name in ("unedited", *BY_MAP, *AT_RANDOM)),
    ]
)

LIGHTNESS_STEP, HUE_STEP = 10, 10
# Each direction's change in L* and in degrees of hue.
DIRECTIONS = {
    "darker": (-LIGHTNESS_STEP, 0),
    "lighter": (LIGHTNESS_STEP, 0),
    "redder": (0, -HUE_STEP),
    "yellower": (0, HUE_STEP),
}
EDITS = tuple(f"{direction}_{place}" for direction in DIRECTIONS for place in ("skin", "control"))
# Changes to the whole photo. Light and Dark faces are 2 to 3 stops apart.
LIGHTS = {
    **{f"ev_{stops:+g}": Light(exposure_ev=stops) for stops in (-3, -2.5, -2, -1, -0.5, 1)},
    **{f"kelvin_{kelvin}": Light(kelvin=kelvin) for kelvin in (4000, 10000)},
}
# The predicted class after each edit or light. An edit's size is its total ΔE per area of skin.
PROBE = pa.schema(
    [
        *KEYS,
        *((name, pa.string()) for name in ("unedited", *EDITS, *LIGHTS)),
        *((f"{name}_size", pa.float32()) for name in EDITS),
    ]
)


def deletion_shards(store: ModelStore, method: str) -> Shards:
    return Shards(store.path / f"deletion-{method}", DELETION)


def probe_shards(store: ModelStore) -> Shards:
    return Shards(store.path / "probe", PROBE)


RELIT = pa.schema(
    [
        *KEYS,
        ("exposure_ev", pa.float64()),
        ("kelvin", pa.float64()),
        ("status", pa.string()),
        *((channel, pa.float64()) for channel in "rgb"),
        ("measure_version", pa.int8()),
    ]
)


def relit_shards(folder: StudyFolder) -> Shards:
    return Shards(folder.relit, RELIT)
