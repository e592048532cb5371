import numpy as np
import pytest
import torch

from isdg import EdgeType, EncoderConfig, GraphTokenizer, IsdgError
from isdg.graph.edge_types import EdgeTypes
from isdg.graph.relations import RELATIONS, relations_of
from tests.support.builders import letter_tokenizer
from tests.support.models import built, saved

PAPER = ("cross-sentence", "cross-type")


class Same(EdgeType):
    name = "same"

    def pairs(self, question, context):
        i, j = np.nonzero(question.words[:, None] == context.words)
        return question.positions[i], context.positions[j]


def edges(names, own=(), question="a bc", context="Bc d. A bc."):
    tokenize = GraphTokenizer(
        letter_tokenizer(), EncoderConfig(edges=names), parser="flat", edge_types=own
    )
    rows = torch.stack(tokenize([question], [context], lang="en").edges, 1).tolist()
    assert len({(i, j) for i, j, _ in rows}) == len(rows)
    return {(i, j, relations_of(names)[label]) for i, j, label in rows}


@pytest.mark.parametrize("off", PAPER)
def test_each_of_the_papers_edges_can_be_switched_off(off):
    rest = tuple(name for name in PAPER if name != off)
    assert edges(rest) == {edge for edge in edges(PAPER) if edge[2] != off} != edges(PAPER)


def test_a_new_type_joins_whole_words_both_ways():
    added = edges((*PAPER, "same"), [Same()]) - edges(PAPER)
    pairs = [(i, j) for i in (2, 3) for j in (10, 11)]
    assert added == {(i, j, "same") for i, j in pairs} | {(j, i, "R-same") for i, j in pairs}


def test_a_pair_keeps_the_edge_of_the_type_that_is_named_first():
    assert (1, 3, "cross-type") in edges(("cross-type", "same"), [Same()], "a", "a")
    assert (1, 3, "same") in edges(("same", "cross-type"), [Same()], "a", "a")


def test_faulty_types_are_named():
    with pytest.raises(IsdgError, match="'same', and their class was not given"):
        EdgeTypes(["same"])
    with pytest.raises(IsdgError, match="already labels"):
        EdgeTypes(["nsubj"], [type("Subject", (Same,), {"name": "nsubj"})()])
    with pytest.raises(IsdgError, match=r"Wild\.pairs must return"):
        edges(("same",), [type("Wild", (Same,), {"pairs": lambda *_: ([1], [999])})()])


def test_a_model_with_a_new_type_starts_from_one_without(backbone, tmp_path):
    old = built(backbone)
    old.network.encoder.local_blocks[0].attention.relations.weight.data += 1
    new = old.load_from_checkpoint(saved(old, tmp_path / "old.ckpt"), edge_types=[Same()])
    before, after = (
        one.network.encoder.local_blocks[0].attention.relations.weight for one in (old, new)
    )
    assert (after[: len(RELATIONS)].equal(before), len(after)) == (True, len(RELATIONS) + 2)


def test_the_graph_tokenizer_gives_the_tokenisers_own_rows():
    letters, texts = letter_tokenizer(), ["ab c. De f.", "g"]
    tokenize = GraphTokenizer(letters, parser="flat", max_length=16)
    for rows in ([texts], [texts, ["h", "i j"]]):
        batch, plain = tokenize(*rows, lang="en"), letters(*rows, padding=True)
        assert batch.ids.tolist() == plain["input_ids"]
        assert batch.types.tolist() == plain["token_type_ids"]
    with pytest.raises(IsdgError, match="truncate=True"):
        tokenize(["a " * 15], lang="en")
    cut = tokenize(["a " * 14 + "b", "c"], lang="en", truncate=True)
    assert cut.ids[0].tolist() == letters("a " * 14)["input_ids"]
    assert cut.mask.sum(1).tolist() == [16, 3]
