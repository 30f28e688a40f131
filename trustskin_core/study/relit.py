"""Faces measured again under simulated light, as the lighting experiment stores them."""

import pyarrow as pa

from trustskin_core.study.folder import StudyFolder
from trustskin_core.study.shards import Shards

RELIT = pa.schema(
    [
        ("image", pa.string()),
        ("digest", pa.string()),
        ("exposure_ev", pa.float64()),
        ("kelvin", pa.float64()),
        ("status", pa.string()),
        *((channel, pa.float64()) for channel in "rgb"),
        ("measure_version", pa.int8()),
    ]
)


def relit_shards(folder: StudyFolder) -> Shards:
    return Shards(folder.relit, RELIT)
