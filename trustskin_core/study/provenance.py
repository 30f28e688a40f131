"""How each row of a study was measured, so that two ways are never mixed unsaid."""

from typing import NamedTuple

import pandas as pd

from trustskin_core.errors import counted
from trustskin_core.study.manifest import tools_text
from trustskin_core.study.schema import MEASURE_VERSION
from trustskin_core.study.study import Study

FIRST_VERSION = 1


class Way(NamedTuple):
    """A version of the measuring, the packages that it ran on, and how many colours it gave."""

    version: int
    tools: str
    faces: int

    @property
    def libraries(self) -> list[str]:
        return [tool for tool in self.tools.split(", ") if not tool.startswith("trustskin ")]


def ways_measured(study: Study) -> list[Way]:
    """The commonest first. None for imported colours."""
    if study.manifest.settings is None:
        return []
    rows = study.columns("measure_version", "measured_with")[study.measured]
    sizes = rows.groupby(list(rows.columns), dropna=False, observed=True).size()
    # The manifest's tools stay those of the first version for as long as any row is of it.
    unstated = Way(FIRST_VERSION, tools_text(study.manifest.tools), 0)
    ways = [
        unstated._replace(faces=n) if pd.isna(version) else Way(int(version), tools, n)
        for (version, tools), n in zip(sizes.index, sizes.tolist(), strict=True)
    ]
    return sorted(ways, key=lambda way: -way.faces)


def mixture(ways: list[Way]) -> str | None:
    """What to say of a study that was measured in an earlier way, or in several."""
    earlier = sum(way.faces for way in ways if way.version < MEASURE_VERSION)
    total = sum(way.faces for way in ways)
    if 0 < earlier < total:
        return (
            f"Two ways of measuring are mixed: {earlier:,} of {total:,} colours are from an "
            "earlier TrustSkin. Run `trustskin measure` again to finish replacing them."
        )
    if earlier:
        return (
            "These colours are from an earlier TrustSkin, which could measure a face mask, a "
            "shaded cheek, a bystander or a thing. Run `trustskin measure` again to correct "
            "them."
        )
    if len({tuple(way.libraries) for way in ways}) < 2:
        return None
    shared = set.intersection(*(set(way.libraries) for way in ways))
    each = "; ".join(
        f"{counted(way.faces, 'face')} with "
        + (", ".join(tool for tool in way.libraries if tool not in shared) or "none of the others")
        for way in ways
    )
    return (
        f"Different library versions measured this study ({each}), which can shift colours a "
        "little. The column measured_with of `trustskin export` says which measured each face."
    )
