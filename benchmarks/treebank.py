"""Full windows with real trees, made with no parser and no download."""

from collections import Counter
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
from transformers import BertTokenizer

from isdg.config import InputConfig
from isdg.core.errors import IsdgError
from isdg.core.files import locate
from isdg.core.schema import Example, Parse
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.features.windows import Annotations, Window
from isdg.graph.edge_types import EdgeTypes
from isdg.parsing.conllu import read_document

SAMPLE = "sample:parses/en.conllu"
_PIECE = 5
"""Letters in a subtoken, which gives about as many to a word as mBERT does."""


def piece_tokenizer(parse: Parse) -> BertTokenizer:
    """A tokeniser that cuts the words of this parse into pieces of equal length."""
    pieces = {
        "##" * bool(at) + form[at : at + _PIECE]
        for form in parse.forms
        for at in range(0, len(form), _PIECE)
    }
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(pieces)]
    return BertTokenizer({piece: i for i, piece in enumerate(vocabulary)}, do_lower_case=False)


def full_windows(conllu: str, count: int, length: int) -> list[Window]:
    """The file's first sentence is the question, and its whole text the context, over again."""
    text, parse = read_document(locate(conllu))
    words = int(np.sum(parse.sentences == 0))
    columns = ("forms", "starts", "ends", "upos", "heads", "relations", "sentences")
    first = replace(parse, **{name: getattr(parse, name)[:words] for name in columns})
    example = Example("", text[: first.ends[-1]], (text,))
    parses = {(example.question, None): first, (text, None): parse}
    config = InputConfig(tokenization="words", window=length, step=length)
    featurizer = SubwordFeaturizer(piece_tokenizer(parse), config, edges=EdgeTypes(), matches=True)
    windows = featurizer.windows([example], Annotations(parses), Counter())
    full = [window for window in islice(windows, count) if len(window.tokens) == length]
    if not full:
        raise IsdgError(f"{conllu} is too short to fill a window. Give a longer treebank.")
    return list(islice(cycle(full), count))
