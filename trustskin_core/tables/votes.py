"""Labels from a column of votes for each emotion, as FER+ gives them, or from one-hot columns."""

from dataclasses import replace

import pandas as pd

from trustskin_core.errors import counted, examples
from trustskin_core.runtime.progress import notice
from trustskin_core.tables.names import EMOTIONS, class_name
from trustskin_core.tables.table import Table, parse_numbers

_NO_EMOTION = ("unknown", "nf")
# FER+ has ten votes for nearly every face. Ratings of intensity have no common total.
_SHARE_WITH_ALL_VOTES = 0.9


def with_majority_label(table: Table) -> Table:
    """Label each row by the majority of its votes.

    If the table has a prediction column, such columns may be the model's own, and are left alone.
    """
    columns = [name for name in table.others if class_name(name) in (*EMOTIONS, *_NO_EMOTION)]
    emotions = [name for name in columns if class_name(name) in EMOTIONS]
    if "label" in table or "prediction" in table or len(emotions) < 2:
        return table
    votes = pd.DataFrame({name: parse_numbers(table.cells[name].fillna("0")) for name in columns})
    totals = votes[table.cells.get("image", votes[columns[0]]).notna()].sum(axis=1)
    same_total = totals[totals > 0].value_counts(normalize=True).max() >= _SHARE_WITH_ALL_VOTES
    if not (same_total and ((votes % 1 == 0) & (votes >= 0)).all(axis=None)):
        notice(
            f"{table.name} gives no labels: {examples(columns)} are not votes with a common "
            "total. To label by them, add a column 'label' that names each row's highest."
        )
        return table
    most = votes.max(axis=1)
    if set(_NO_EMOTION) <= set(map(class_name, columns)) and most.max() > 1:
        # Microsoft's majority rule, in src/ferplus.py of its repository FERPlus.
        rule = "more than half of the votes once single votes are dropped, as FER+ defines it"
        won = (most > 1) & (2 * most > votes.where(votes > 1).sum(axis=1))
    else:
        rule = "the most votes"
        won = votes.eq(most, axis=0).sum(axis=1) == 1
    winner = votes.idxmax(axis=1)
    label = winner.where(won & winner.isin(emotions)).astype(str)
    notice(
        f"{table.name}: each label is the one of {examples(columns, 12)} with {rule}. "
        f"No label for {counted(int(label.isna().sum()), 'row')}, where no emotion won."
    )
    return replace(table, cells=table.cells.assign(label=label), roles=table.roles | {"label"})
