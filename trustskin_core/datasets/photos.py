"""Finding a study's photos again."""

from trustskin_core.datasets.sources import Source, open_source
from trustskin_core.errors import InputError, Remedy
from trustskin_core.runtime.files import StrPath
from trustskin_core.study.manifest import recall
from trustskin_core.study.study import Study


def find_photos(study: Study, photos: StrPath | None) -> Source:
    """Open the study's photos where they were measured, or at `photos` if they have moved."""
    if study.manifest.settings is None or study.folder is None:
        raise InputError(
            "This study was imported from a table, so it has no photos to read.",
            Remedy("make a study from photos", command="run"),
            Remedy("add predictions from a table", command="predict", option="table"),
        )
    path = photos or recall(study.manifest.photos, study.folder.path)
    if path is None:
        places = study.manifest.photos
        lost = f"no longer at {places[-1]}" if places else "not with it"
        raise InputError(
            f"The study's photos are {lost}.",
            Remedy("say where they are", option="photos", value="DIR"),
        )
    return open_source(path)
