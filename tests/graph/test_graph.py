import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isdg.core.schema import UD_RELATIONS, UPOS
from isdg.features.windows import list_edges, list_paths
from isdg.graph.paths import reverse, trie
from isdg.graph.relations import RELATIONS, REVERSE
from isdg.models.decoding import Decoder
from tests.support import oracle
from tests.support.builders import letter_tokenizer, parse_of, parsed_texts, windows_for

LETTERS = letter_tokenizer()
inputs = st.fixed_dictionaries(
    {
        "tokenization": st.sampled_from(["words", "native"]),
        "window": st.integers(12, 40),
        "step": st.integers(1, 40),
        "question_length": st.integers(1, 8),
    }
)


def pieces(text_number, parse):
    """With a subtoken per letter: (text, word, whether it is the first) and its character."""
    return [
        ((text_number, word, at == 0), int(parse.starts[word]) + at)
        for word, form in enumerate(parse.forms)
        for at in range(len(form.strip("\u200b")))
    ]


@given(parsed_texts(2), parsed_texts(), inputs)
def test_edges_and_paths_are_those_of_the_specification(question, context, settings):
    asked, passage = pieces(0, question[1]), pieces(1, context[1])
    parses = [(question[1], {o[1] for o, _ in asked}), (context[1], {o[1] for o, _ in passage})]
    for window in windows_for(LETTERS, question, context, **settings)[1]:
        shown = {start for start, end in window.tokens[["start", "end"]].tolist() if start < end}
        owners = [None, *(owner for owner, _ in asked[: settings["question_length"]]), None]
        owners += [*(owner for owner, at in passage if at in shown), None]
        edges, paths = oracle.graph(owners, parses)
        assert list_edges(window) == sorted((*pair, name) for pair, name in edges.items())
        assert list_paths(window, 8) == [path[:15] for path in paths]
        tags = [len(UPOS) if o is None else parses[o[0]][0].upos[o[1]] for o in owners]
        assert window.tokens["upos"].tolist() == tags


@given(parsed_texts(2), parsed_texts(), inputs)
def test_every_edge_has_its_reverse(question, context, settings):
    for window in windows_for(LETTERS, question, context, **settings)[1]:
        edges = set(list_edges(window))
        assert edges == {(j, i, RELATIONS[REVERSE[RELATIONS.index(r)]]) for i, j, r in edges}


@given(parsed_texts(2), parsed_texts(), inputs)
def test_every_context_subtoken_is_in_a_window(question, context, settings):
    _, windows = windows_for(LETTERS, question, context, **settings)
    seen = {s for w in windows for s, e in w.tokens[["start", "end"]].tolist() if s < e}
    assert seen == {at for _, at in pieces(1, context[1])}
    assert max(len(window.tokens) for window in windows) <= settings["window"]


@given(parsed_texts(2), parsed_texts(), inputs, st.integers(0, 99), st.integers(1, 6))
def test_answers_are_the_best_exact_slices_and_never_overlap(
    question, context, settings, seed, cap
):
    example, windows = windows_for(LETTERS, question, context, **settings)
    random = np.random.default_rng(seed)
    logits = [random.normal(size=(len(w.tokens), 2)).astype(np.float32) for w in windows]
    spans = sorted(
        (-float(rows[i, 0]) - float(rows[j, 1]), int(a["start"]), int(b["end"]))
        for window, rows in zip(windows, logits, strict=True)
        for i, a in enumerate(window.tokens)
        for j, b in enumerate(window.tokens)
        if 0 <= j - i < cap and a["start"] < a["end"] and b["start"] < b["end"]
    )
    expected = []
    for _, start, end in spans:
        if all(end <= s or start >= e for s, e in expected):
            expected.append((start, end))

    answers = Decoder(cap, whole_words=False)(
        example, zip(windows, logits, strict=True), top_k=3
    ).answers
    assert [(answer.start, answer.end) for answer in answers] == expected[:3]
    assert all(a.text == context[0][a.start : a.end] == a.text.strip() for a in answers)
    scores = [answer.score for answer in answers]
    assert scores == sorted(scores, reverse=True)
    assert 0 <= sum(scores) <= 1 + 1e-9


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=5), min_size=1, max_size=12))
def test_a_trie_holds_each_prefix_once(sequences):
    padded = np.array([row + [-1] * (5 - len(row)) for row in sequences])
    merged = trie(reverse(padded))
    prefixes, previous = [], [()]
    for size in merged.sizes:
        states = range(len(prefixes), len(prefixes) + size)
        previous = [(*previous[merged.parents[s]], merged.symbols[s]) for s in states]
        prefixes += previous
    assert [list(prefixes[state])[::-1] for state in merged.last] == sequences
    assert len(set(prefixes)) == len(prefixes)


def test_the_relation_vocabulary():
    assert (len(UD_RELATIONS), len(UPOS), len(RELATIONS)) == (37, 17, 79)
    assert RELATIONS[REVERSE[RELATIONS.index("nsubj")]] == "R-nsubj"


@pytest.mark.parametrize("tokenization", ["words", "native"])
def test_a_word_without_subtokens_hands_on_its_dependents(tokenization):
    text = "a \u200b b"
    words = [("a", "VERB", 0, "root"), ("\u200b", "X", 1, "obj"), ("b", "ADJ", 2, "amod")]
    _, [window] = windows_for(
        LETTERS, "c", (text, parse_of(text, words)), tokenization=tokenization
    )
    assert LETTERS.convert_ids_to_tokens(window.tokens["id"].tolist())[3:] == ["a", "b", "[SEP]"]
    assert UPOS[window.tokens["upos"][4]] == "ADJ"
    assert list_paths(window, 8)[4] == [4, "amod", 3]
