"""Finding what files share: the same passage, or a question and its translation under one id."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from networkx.utils import UnionFind

from isdg.core.display import printable
from isdg.core.errors import IsdgError

_COUNTER = re.compile(r"(?<!\d)\d{1,9}(?!\d)")


class QuestionKey(NamedTuple):
    """A question's id, and two hashes of its contexts. `text` ignores their white space."""

    id: str
    passage: str
    text: str


def held_out(files: Mapping[str, Sequence[QuestionKey]], share: float) -> set[str]:
    """Hold out about `share` of each file's passages, along with their copies in other files.

    The choice is the same in every run, whatever the order of the files and their questions.
    """
    group_of = _groups(list(files.values()))
    groups = {name: sorted({group_of[key.passage] for key in keys}) for name, keys in files.items()}
    is_held: dict[str, bool] = {}
    # Small files go first, or a large file that includes one could hold out all or none of it.
    for name, own in sorted(groups.items(), key=lambda item: (len(item[1]), item[1])):
        if len(own) < 2:
            raise IsdgError(
                f"data.train.{printable(name)} has one passage, so none can be held out. "
                "Set data.holdout to 0."
            )
        wanted = min(max(round(share * len(own)), 1), len(own) - 1)
        wanted -= sum(is_held.get(group, False) for group in own)
        undecided = [group for group in own if group not in is_held]
        is_held |= {group: place < wanted for place, group in enumerate(undecided)}
    return {passage for passage, group in group_of.items() if is_held[group]}


def seen_in_training(
    keys: Sequence[QuestionKey], training: Iterable[Sequence[QuestionKey]]
) -> list[str]:
    """Return the ids of the questions whose passage or id is also in a training file."""
    own = {key.id for key in keys}
    texts: set[str] = set()
    ids: set[str] = set()
    for other in training:
        texts.update(key.text for key in other)
        if not _are_row_numbers(shared := own.intersection(key.id for key in other)):
            ids |= shared
    return [key.id for key in keys if key.text in texts or key.id in ids]


def _groups(files: Sequence[Sequence[QuestionKey]]) -> dict[str, str]:
    """Map each passage to one name for its group of copies and translations."""
    joined = UnionFind(key.passage for keys in files for key in keys)
    for one, other in combinations(files, 2):
        by_text = {key.text: key.passage for key in one}
        by_id = {key.id: key.passage for key in one}
        copies = [(by_text[key.text], key.passage) for key in other if key.text in by_text]
        links = {key.id: (by_id[key.id], key.passage) for key in other if key.id in by_id}
        if not (_are_row_numbers(links) and _form_chains(links.values())):
            copies += links.values()
        for pair in copies:
            joined.union(*pair)
    groups = map(sorted, joined.to_sets())
    return {passage: group[0] for group in groups for passage in group}


def _are_row_numbers(ids: Collection[str]) -> bool:
    """Whether the ids only count rows, as 17 or q17 do. Unrelated files share such ids too."""
    return len({_COUNTER.sub("", id_) for id_ in ids}) <= 1


def _form_chains(links: Collection[tuple[str, str]]) -> bool:
    """Whether shared ids chain many passages together. In translations they join only pairs."""
    joined = UnionFind()
    for pair in links:
        joined.union(*pair)
    passages = min(len({pair[side] for pair in links}) for side in (0, 1))
    return len(list(joined.to_sets())) < 0.9 * passages
