"""Predictions in the form that the official scripts take: one JSON object, `{id: text}`."""

from pathlib import Path

from isdg.core.display import quoted
from isdg.core.errors import IsdgError, QuestionError
from isdg.core.reading import errors_in_file, parse_json, read_text


def read_predictions(path: Path) -> dict[str, str]:
    """A prediction of `null` is read as the empty answer."""
    with errors_in_file(path):
        try:
            value = parse_json(read_text(path))
        except QuestionError as error:
            raise IsdgError(f'it is not one JSON object, {{"id": "answer"}}: {error}') from None
        if not isinstance(value, dict):
            raise IsdgError('it is not one JSON object. Write predictions as {"id": "answer"}.')
        predictions: dict[str, str] = {}
        for id_, text in value.items():
            if not isinstance(text, str | None):
                raise IsdgError(
                    f"the prediction for {quoted(id_)} is not text. Write predictions as "
                    '{"id": "answer"}, and name the gold file first.'
                )
            if predictions.setdefault(id_.strip(), text or "") != (text or ""):
                raise IsdgError(f"{quoted(id_)} has two different predictions. Keep one.")
        return predictions
