"""Users' text, made safe to show on a terminal."""

from collections.abc import Iterable


def printable(value: object) -> str:
    """Spell out control and other invisible characters, which a terminal would obey or hide."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(value))


def quoted(text: str, width: int = 80) -> str:
    """A user's text as it appears in a message."""
    return f'"{printable(text[:width])}{"..." if len(text) > width else ""}"'


def counted(count: int, noun: str) -> str:
    """A count with its noun: `1 row`, `1,200 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(items: Iterable[object], most: int = 50) -> str:
    """A list in a message: `a, b and 3 more`."""
    names = list(map(str, items))
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
