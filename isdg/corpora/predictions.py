"""Predictions in the form that the official scripts take: one JSON object, `{id: text}`."""

from pathlib import Path

from isdg.corpora.decoding import blaming, decode, json_values, read_bytes
from isdg.corpora.notes import quoted
from isdg.errors import IsdgError


def read_predictions(path: Path) -> dict[str, str]:
    """`null` is read as the empty answer."""
    with blaming(path):
        values = list(json_values(decode(read_bytes(path))))
        if len(values) != 1 or not isinstance(values[0], dict):
            raise IsdgError('it is not one JSON object. Write predictions as {"id": "answer"}.')
        predictions: dict[str, str] = {}
        for id_, text in values[0].items():
            if not isinstance(text, str | None):
                raise IsdgError(
                    f"the prediction for {quoted(id_)} is not text. Write predictions as "
                    '{"id": "answer"}, and name the gold file first.'
                )
            if predictions.setdefault(id_.strip(), text or "") != (text or ""):
                raise IsdgError(f"{quoted(id_)} has two different predictions. Keep one.")
        return predictions
