"""Building FILE's features from cached parses, against tokenising its pairs alone.

The features' time includes reading the parses from their cache and writing the store.
"""

import shutil
from functools import partial

from harness import MINILM, arguments, seconds, show

from isdg.config import InputConfig
from isdg.datamodules.preparing import Preparer
from isdg.datamodules.sets import DataFile, QuestionSet
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.graph.edge_types import EdgeTypes
from isdg.nn.backbone import Backbone


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("file")
    parser.add_argument("--lang", default="en")
    parser.add_argument("--backbone", default=MINILM)
    parser.add_argument("--parser", default="stanza")
    args = parser.parse_args()

    file = DataFile(args.file, args.lang)
    questions = QuestionSet.read("set", file, parser=args.parser, labelled=False)
    tokenizer = Backbone.find(args.backbone).tokenizer
    pairs = [(one.question, one.contexts[0]) for one in questions.examples]
    tokenise = partial(tokenizer, pairs, return_offsets_mapping=True, verbose=False)
    figures: dict[str, object] = {"questions": len(pairs)}
    figures["tokenising_seconds"] = alone = min(seconds(tokenise) for _ in range(2))
    ways = {
        way: SubwordFeaturizer(tokenizer, InputConfig(tokenization=way), edges=EdgeTypes())
        for way in ("native", "words")
    }
    ways["early"] = SubwordFeaturizer(tokenizer, InputConfig(), edges=EdgeTypes(()), matches=True)
    for way, featurizer in ways.items():
        preparer = Preparer(featurizer)
        store = preparer.prepare(questions).store  # fills the parse cache
        shutil.rmtree(store.folder)
        figures[f"{way}_ratio"] = seconds(partial(preparer.prepare, questions)) / alone
        size = sum(path.stat().st_size for path in store.folder.iterdir())
        figures[f"{way}_kb_a_window"] = size / len(store) / 1000
    show(figures, args.json)


if __name__ == "__main__":
    main()
