"""A worked audit: mini-XCEPTION on Labeled Faces in the Wild.

    python -m benchmarks.lfw_audit LFW LEGEND STUDY

LFW has a folder for each person, of whom those from A to L are used. LEGEND is `data/legend.csv` of
github.com/muxspace/facial_expressions, whose labels students gave. A photo that it labels in two
ways is left out.
"""

import argparse
from pathlib import Path

import pandas as pd

import trustskin_core as ts
from trustskin_core.cli import main as trustskin


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    for name in ("lfw", "legend", "study"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    legend = pd.read_csv(given.legend).assign(label=lambda rows: rows["emotion"].str.lower())
    labels = legend[["image", "label"]].drop_duplicates().drop_duplicates("image", keep=False)
    photos = sorted(given.lfw.glob("[A-L]*/*.jpg"))
    table = pd.DataFrame(
        {"image": [each.name for each in photos], "subject": [each.parent.name for each in photos]}
    ).merge(labels, how="left")
    ts.run(
        given.lfw,
        given.study,
        labels=table,
        models="mini-xception",
        layout="flat",
        unknown_labels="drop",
    )
    trustskin(["audit", str(given.study), "--full", "--contrast", "Dark,Light"])


if __name__ == "__main__":
    main()
