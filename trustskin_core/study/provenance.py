"""How each row of a study was measured, so that an audit can say when two ways are mixed."""

from typing import NamedTuple

import pandas as pd

from trustskin_core.errors import Message, Remedy, counted
from trustskin_core.study.earlier_releases import FIRST_VERSION
from trustskin_core.study.manifest import tools_text
from trustskin_core.study.schema import MEASURE_VERSION
from trustskin_core.study.study import Study


class Way(NamedTuple):
    """A version of the measuring, the packages that it ran on, and how many colours it gave."""

    version: int
    tools: str
    faces: int

    @property
    def libraries(self) -> list[str]:
        return [tool for tool in self.tools.split(", ") if not tool.startswith("trustskin ")]


def ways_measured(study: Study) -> list[Way]:
    """List the ways of measuring, the commonest first. Imported colours have none."""
    if study.manifest.settings is None:
        return []
    rows = study.columns("measure_version", "measured_with")[study.measured]
    sizes = rows.groupby(list(rows.columns), dropna=False, observed=True).size()
    # Rows from 1.0.0 record no tools. The manifest keeps that version's tools while they exist.
    unstated = Way(FIRST_VERSION, tools_text(study.manifest.tools), 0)
    ways = [
        unstated._replace(faces=n) if pd.isna(version) else Way(int(version), tools, n)
        for (version, tools), n in zip(sizes.index, sizes.tolist(), strict=True)
    ]
    return sorted(ways, key=lambda way: -way.faces)


def mixture(ways: list[Way]) -> str | None:
    """Return a warning if the study was measured in an earlier way, or in several ways."""
    earlier = sum(way.faces for way in ways if way.version < MEASURE_VERSION)
    total = sum(way.faces for way in ways)
    if 0 < earlier < total:
        return Message(
            f"Two ways of measuring are mixed: {earlier:,} of {total:,} colours are from an "
            "earlier TrustSkin.",
            Remedy("finish replacing them", command="measure"),
        )
    if earlier:
        return Message(
            "These colours are from an earlier TrustSkin, which could measure a face mask, a "
            "shaded cheek, a bystander or a thing.",
            Remedy("correct them", command="measure"),
        )
    if len({tuple(way.libraries) for way in ways}) < 2:
        return None
    shared = set.intersection(*(set(way.libraries) for way in ways))
    each = "; ".join(
        f"{counted(way.faces, 'face')} with "
        + (", ".join(tool for tool in way.libraries if tool not in shared) or "none of the others")
        for way in ways
    )
    return Message(
        f"Different library versions measured this study ({each}), which can shift colours a "
        "little. The column measured_with of the exported faces says which measured each face."
    )
