"""The most that TrustSkin takes. Each limit lies well above what the field's data sets need."""

from trustskin_core.errors import InputError

# AffectNet has 450,000 labelled faces and 11 classes.
MOST_ROWS = 10_000_000
MOST_CLASSES = 100
LARGEST_TABLE = 4 * 10**9
# A browser's uploads are held in the server's memory. Larger sets are opened from disk.
LARGEST_UPLOAD_MB = 1000
MOST_UPLOADS = 10_000


def check_rows(what: object, rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(
            f"{what} has {rows:,} rows or images, and a study holds at most {MOST_ROWS:,}. "
            "Divide it, or take a random sample."
        )


def check_classes(classes: int) -> None:
    if classes > MOST_CLASSES:
        raise InputError(
            f"The labels and predictions hold {classes:,} different classes, and an audit "
            f"takes at most {MOST_CLASSES}. Check that those columns hold classes and not ids."
        )


def check_table_size(what: object, size: int) -> None:
    if size > LARGEST_TABLE:
        raise InputError(
            f"{what} is {size / 10**9:.1f} GB, and a table can be at most "
            f"{LARGEST_TABLE / 10**9:g} GB. Drop the columns that are not needed, or divide it."
        )


def check_uploads(files: int, size: int) -> None:
    if files > MOST_UPLOADS or size > LARGEST_UPLOAD_MB * 10**6:
        raise InputError(
            f"The upload is {size / 10**6:,.0f} MB in {files:,} files, and it can be at most "
            f"{LARGEST_UPLOAD_MB:,} MB in {MOST_UPLOADS:,}. Copy the photos to the machine that "
            "runs TrustSkin, and give their folder instead."
        )
