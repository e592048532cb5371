"""Turn texts into tensors for the ISDG encoder, for use in a model or a task of your own."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from transformers import PreTrainedTokenizerBase

from isdg.config import EncoderConfig, InputConfig
from isdg.core.errors import IsdgError
from isdg.core.languages import language_code
from isdg.core.schema import Example
from isdg.features.annotators import AnnotatorConfig
from isdg.features.batching import Collator
from isdg.features.preprocessing import Preprocessor
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.graph.edge_types import EdgeType, EdgeTypes
from isdg.nn.batch import Batch
from isdg.parsing import Parser


class GraphTokenizer:
    """A Hugging Face tokeniser that also parses, and gives the graph along with the ids.

    Args:
        tokenizer: The backbone's tokeniser.
        config: The `IsdgEncoder`'s config, which says what parts of the graph it reads.
        parser: A parser's name, or a `Parser`. Parses are cached.
        max_length: The most subtokens in a row, special ones included.
        edge_types: Your own classes, for the names in `config.edges` that are not built in.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        config: EncoderConfig = EncoderConfig(),
        *,
        parser: str | Parser = AnnotatorConfig.parser,
        max_length: int = 512,
        edge_types: Sequence[EdgeType] = (),
    ) -> None:
        if config.early:
            raise IsdgError(
                "early syntax enters within the backbone, where `IsdgEncoder` does not reach. "
                "Leave out early_layer."
            )
        inputs = InputConfig(window=max_length, step=max_length, question_length=1)
        edges = EdgeTypes(config.edges, edge_types)
        self._preprocessors = {
            paired: Preprocessor(SubwordFeaturizer(tokenizer, inputs, edges=edges, paired=paired))
            for paired in (False, True)
        }
        self._annotators = AnnotatorConfig(parser, whole_question=True)
        self._collate = Collator(config, tokenizer.pad_token_id or 0)

    def __call__(
        self,
        texts: Sequence[str],
        pairs: Sequence[str] | None = None,
        *,
        lang: str | None = None,
        pair_lang: str | None = None,
        truncate: bool = False,
    ) -> Batch:
        """Return a padded row for each text, or for each text and its pair.

        truncate: cut a row that is too long, rather than refuse it
        """
        if isinstance(texts, str) or isinstance(pairs, str) or not texts:
            raise IsdgError("give a list of texts, with at least one in it.")
        if pairs is not None and len(pairs) != len(texts):
            raise IsdgError(
                f"there are {len(texts)} texts and {len(pairs)} pairs. Give one for each."
            )
        first, last = language_code(lang), language_code(pair_lang or lang)
        questions, contexts = ([""] * len(texts), texts) if pairs is None else (texts, pairs)
        rows = zip(questions, contexts, strict=True)
        examples = [Example("", a, (b,), lang=last, question_lang=first) for a, b in rows]
        counts: Counter[str] = Counter()
        preprocessor = self._preprocessors[pairs is not None]
        windows = list(preprocessor.windows(examples, self._annotators, counts))
        if not truncate and (len(windows) > len(examples) or counts["questions_cut"]):
            raise IsdgError("a row is longer than `max_length`. Split it, or pass truncate=True.")
        return self._collate([next(own) for _, own in groupby(windows, lambda one: one.example)])
