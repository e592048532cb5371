"""Small real things to test with: parses, tokenisers, backbones and data files."""

import json
import re
import string
from collections import Counter
from functools import cache

import numpy as np
import torch
import transformers
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from isdg.config import InputConfig
from isdg.core.schema import UD_RELATIONS, UPOS, Example, Parse
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.features.windows import Annotations
from isdg.graph.edge_types import EdgeTypes


def parse_of(text, *sentences):
    """Each word is (form, upos, head counted from 1, relation), then its range if not found."""
    rows, at = [], 0
    for number, sentence in enumerate(sentences):
        first = len(rows)
        for form, upos, head, relation, *place in sentence:
            start, at = place or (text.index(form, at), text.index(form, at) + len(form))
            parent = first + head - 1 if head else -1
            rows.append(
                (form, start, at, UPOS.index(upos), parent, UD_RELATIONS.index(relation), number)
            )
    forms, *columns = zip(*rows, strict=True)
    return Parse(forms, *(np.array(column, dtype=np.int32) for column in columns))


def chain_parse(text):
    """Words at white space, each the dependent of the one before."""
    words = re.findall(r"\S+", text)
    return parse_of(text, [(w, "NOUN", i, "nmod" if i else "root") for i, w in enumerate(words)])


@st.composite
def parsed_texts(draw, max_sentences=3):
    """Random trees over words of one to three letters; some words yield no subtoken."""
    words = st.one_of(st.text("abcde", min_size=1, max_size=3), st.sampled_from(["a", "\u200b"]))
    sentences = []
    for _ in range(draw(st.integers(1, max_sentences))):
        forms = draw(st.lists(words, min_size=1, max_size=12))
        order = draw(st.permutations(range(len(forms))))
        sentence = [(forms[order[0]], "VERB", 0, "root")] * len(forms)
        for rank, word in enumerate(order[1:], 1):
            head = order[rank - 1 - draw(st.integers(0, rank - 1))] + 1
            relation = draw(st.sampled_from(["nsubj", "obj", "amod", "xcomp"]))
            sentence[word] = (forms[word], draw(st.sampled_from(UPOS)), head, relation)
        sentences.append(sentence)
    text = " ".join(word[0] for sentence in sentences for word in sentence)
    return text, parse_of(text, *sentences)


def letter_tokenizer():
    """BERT's tokeniser with a subtoken per letter."""
    letters = string.ascii_letters + string.digits + ".,?"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    return transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False)


def t5_style_tokenizer():
    pieces = ["<pad>", "</s>", "<unk>", "▁", *string.ascii_letters, *string.digits]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=2))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    backend.post_processor = processors.TemplateProcessing(
        "$A </s>", "$A </s> $B </s>", [("</s>", 1)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    )


def tiny_bert(kind=transformers.BertModel, width=16, **options):
    torch.manual_seed(0)
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 4, "intermediate_size": 32}
    vocabulary = len(letter_tokenizer())
    return kind(
        transformers.BertConfig(vocab_size=vocabulary, hidden_size=width, **sizes | options)
    )


def tiny(kind, **options):
    """An encoder of four layers, of any family."""
    sizes = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "vocab_size": 140}
    own = {
        "mt5": {"d_kv": 8, "d_ff": 32},
        "longformer": {"attention_window": 4},
        "xlnet": {"d_head": 8},
        "modernbert": dict.fromkeys(f"{one}_token_id" for one in ("bos", "eos", "cls", "sep")),
    }
    values = sizes | own.get(kind, {}) | options
    config = transformers.AutoConfig.for_model(kind, pad_token_id=0, **values)
    torch.manual_seed(0)
    auto = transformers.AutoModelForTextEncoding if kind == "mt5" else transformers.AutoModel
    return auto.from_config(config)


def tiny_mt5():
    torch.manual_seed(0)
    sizes = {"d_model": 16, "d_kv": 4, "d_ff": 32, "num_layers": 1, "num_heads": 6}
    return transformers.MT5ForConditionalGeneration(transformers.MT5Config(vocab_size=80, **sizes))


def save_backbone(folder, model, tokenizer):
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@cache
def _featurizer(tokenizer, config):
    return SubwordFeaturizer(tokenizer, config, edges=EdgeTypes())


def windows_for(tokenizer, question, context, answers=(), counts=None, **inputs):
    """`question` and `context` are texts, or (text, parse) pairs. Returns (example, windows)."""
    question, context = (
        (t, chain_parse(t)) if isinstance(t, str) else t for t in (question, context)
    )
    example = Example("q", question[0], (context[0],), tuple(answers), lang="c", question_lang="q")
    parses = {(question[0], "q"): question[1], (context[0], "c"): context[1]}
    featurizer = _featurizer(tokenizer, InputConfig(**inputs))
    return example, list(
        featurizer.windows([example], Annotations(parses), Counter() if counts is None else counts)
    )


def write_squad(path, rows):
    """rows: (id, question, context, answer); an answer of None is impossible."""
    paragraphs = []
    for name, question, context, answer in rows:
        answers = (
            [] if answer is None else [{"text": answer, "answer_start": context.index(answer)}]
        )
        asked = {
            "id": name,
            "question": question,
            "answers": answers,
            "is_impossible": answer is None,
        }
        paragraphs.append({"context": context, "qas": [asked]})
    path.write_text(json.dumps({"data": [{"title": "t", "paragraphs": paragraphs}]}))
    return path


def number_rows(count):
    """A task that a tiny model can learn: find the digits."""
    rows = []
    for i in range(count):
        words = ["ab", "cde", "fg", "h", "ijk", "lm", "no"][: 2 + i % 6]
        words.insert(i % len(words), str(10 + i))
        rows.append((f"q{i}", "How many?", " ".join(words) + ". So it is.", str(10 + i)))
    return rows
