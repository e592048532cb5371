"""Digests that are the same in every run, and the random samples that they give."""

import hashlib
import heapq
import json
from collections.abc import Iterable
from pathlib import Path


def digest(value: object) -> str:
    """Hash any value that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def text_digest(text: str) -> str:
    """Hash a text, ignoring differences in white space."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def draw_sample(ids: Iterable[str], size: int, seed: int) -> list[str]:
    """`size` of the ids, or all if there are fewer, whatever their order.

    A smaller sample with the same seed lies within a larger one.
    """
    return heapq.nsmallest(size, ids, key=lambda id_: digest([seed, id_]))
