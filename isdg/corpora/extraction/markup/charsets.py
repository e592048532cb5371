"""A web page's bytes as characters. A page may declare a legacy encoding, and none is guessed."""

import codecs

import webencodings

from isdg.core.errors import IsdgError
from isdg.core.reading import decode

# Browsers read these encodings as larger ones.
_SUPERSETS = {"gbk": "gb18030", "euc-jp": "euc_jis_2004"}


def decode_page(data: bytes) -> str:
    from bs4.dammit import EncodingDetector

    declared = webencodings.lookup(EncodingDetector.find_declared_encoding(data, True) or "")
    if declared is None or declared.name.startswith("utf"):
        return decode(data)
    if superset := _SUPERSETS.get(declared.name):
        declared = webencodings.Encoding(declared.name, codecs.lookup(superset))
    try:
        return webencodings.decode(data, declared, "isdg-browser")[0]
    except UnicodeDecodeError:
        raise IsdgError(
            f"it declares the encoding {declared.name}, and cannot be read as that. Save it as "
            'UTF-8, with <meta charset="utf-8">.'
        ) from None


def _as_browsers_do(error: UnicodeError) -> tuple[str, int]:
    """Decode the few bytes that browsers know and Python's codecs lack."""
    assert isinstance(error, UnicodeDecodeError)
    pair = error.object[error.start : error.start + 2]
    if error.encoding == "gb18030" and pair[0] == 0x80:
        return "€", error.start + 1
    if error.encoding == "big5hkscs":
        return pair.decode("cp950"), error.start + 2
    raise error


codecs.register_error("isdg-browser", _as_browsers_do)
