"""How measuring fares on news photos, and on pictures of no one.

    python -m benchmarks.everyday LFW_FOLDER [--people A-L] [--things FOLDER] [--workers N]

LFW has a folder for each person, who is at the centre of each photo. No colour is corrected.

It takes the first six photos of each person who has four or more. The manual's "others" are the
remaining photos, up to a person's twelfth, of those with two or more. Its pictures of things are
animals, plants, objects and landscapes from Debian's wallpapers and Tux Paint's stamps.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import pandas as pd

import trustskin_core as ts

FEWEST_PHOTOS, MOST_PHOTOS = 4, 6
FAR_DARKER = 25


def icc(values: pd.Series, people: pd.Series) -> float:
    """The one-way intraclass correlation: the share of the variance that lies between people."""
    by_person = values.groupby(people)
    sizes, photos = by_person.size(), len(values)
    between = (sizes * (by_person.mean() - values.mean()) ** 2).sum() / (len(sizes) - 1)
    within = ((values - by_person.transform("mean")) ** 2).sum() / (photos - len(sizes))
    usual = (photos - (sizes**2).sum() / photos) / (len(sizes) - 1)
    return float((between - within) / (between + (usual - 1) * within))


def figures(table: pd.DataFrame) -> dict[str, str]:
    faces, measured = table[table["box_x"].notna()], table[table["status"] == "ok"]
    people, lightness = measured["image"].str.split("/").str[0], measured["lab_l"]
    by_person = lightness.groupby(people)
    others = (by_person.transform("sum") - lightness) / (by_person.transform("size") - 1)
    across = (faces["width"] / 2 - faces["box_x"]).between(0, faces["box_width"])
    down = (faces["height"] / 2 - faces["box_y"]).between(0, faces["box_height"])
    darker, bystanders = (others - lightness > FAR_DARKER).sum(), (~(across & down)).sum()
    return {
        "photos, people": f"{len(table)}, {people.nunique()}",
        "faces found, measured": f"{len(faces)}, {len(measured)}",
        "ICC of L*": f"{icc(lightness, people):.3f}",
        f"over {FAR_DARKER} L* darker than the others": f"{darker} ({darker / len(measured):.2%})",
        "a face away from the centre": f"{bystanders} ({bystanders / len(faces):.2%})",
        "close calls": f"{table.get('close_call', pd.Series()).sum()}",
        "Dark by H*-L*": f"{(measured['hl_group'] == 'Dark').sum()}",
    }


def sample(lfw: Path, initials: str, into: Path) -> Path:
    """The first few photos of each person who has several."""
    for person in sorted(lfw.glob(f"[{initials}]*/")):
        photos = sorted(person.glob("*.jpg"))
        for photo in photos[:MOST_PHOTOS] if len(photos) >= FEWEST_PHOTOS else ():
            (into / person.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, into / person.name / photo.name)
    return into


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure news photos, and pictures of no one.")
    parser.add_argument("lfw", type=Path, help="the deep-funnelled LFW, with a folder a person")
    parser.add_argument("--people", default="A-L", help="the initials of those to take")
    parser.add_argument("--things", type=Path, help="a folder of pictures that show no one")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:

        def measured(photos: Path) -> pd.DataFrame:
            study = Path(tempfile.mkdtemp(dir=work))
            found = ts.measure(photos, study, layout="flat", workers=given.workers)
            return ts.export(found, rules="paper")

        table = measured(sample(given.lfw, given.people, Path(work) / "lfw"))
        for name, value in figures(table).items():
            print(f"{name}: {value}")
        if given.things:
            table = measured(given.things)
            seen = table["image"][table["box_x"].notna()]
            print(f"faces in pictures of no one: {len(seen)} of {len(table)}", *seen)


if __name__ == "__main__":
    main()
