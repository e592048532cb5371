import io
import json
import re
import shutil
import string
from pathlib import Path
from types import SimpleNamespace

import pytest
import sentencepiece
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from isdg.core.errors import IsdgError
from isdg.core.schema import Gold
from isdg.corpora import read_corpus
from isdg.translation import Translator, examples, model
from isdg.translation.directions import Direction, default_model, find_direction
from isdg.translation.pieces import Pieces
from tests.support.builders import t5_style_tokenizer, write_squad

GERMAN = {"dog": "Hund", "cat": "Katze", "red": "rot", "sleeps": "schläft", "Who": "Wer"}


class WordByWord:
    """Stands in for the model, with some of a real one's habits."""

    longest_input = 12
    batches: list
    stop_after = None

    def __init__(self, name, source, target, *, device, beams):
        self.identity = self.format_1_identity = repr((name, source, target, beams))
        self.words = GERMAN if target == "de" else {de: en for en, de in GERMAN.items()}

    def lengths(self, texts):
        return [len(text.split()) if " " in text else len(text) // 4 for text in texts]

    def generate(self, texts):
        if len(self.batches) == self.stop_after:
            raise KeyboardInterrupt
        self.batches.append(list(texts))
        return [(self._translate(text), "endless" not in text) for text in texts]

    def _translate(self, text):
        if " " not in text:  # alone, a word may be read in another way
            text = {"bank": "Geldhaus.", "Short": "Kurz", "silence": ""}.get(text, text)
        text = re.sub(r'"(.*?)"', r"„\1“", text)
        if "careless" in text:
            text = re.sub(r"XYZ|[„“\[\]]", "", text)
        text = text.replace("„bank", "„Böschung") if "steep" in text else text
        text = text.replace("bank", "Ufer")
        return re.sub(r"\w+", lambda word: self.words.get(word[0], word[0]), text)


@pytest.fixture
def batches(monkeypatch):
    """Puts the stand-in in the model's place, and lists what it is asked."""
    monkeypatch.setattr(WordByWord, "batches", [], raising=False)
    monkeypatch.setattr(model, "Seq2Seq", WordByWord)
    return WordByWord.batches


@pytest.fixture
def translate(isdg, batches, tmp_path, monkeypatch):
    """Runs the command from English to German, and returns its counts or its error."""
    monkeypatch.chdir(tmp_path)

    def run(file, *options, out="out"):
        status, text, err = isdg(
            "translate", file, out, "--lang", "en", "--to", "de", "--json", *options
        )
        return err if status else json.loads(text)

    return run


def test_sentences_are_translated_once_by_length_and_line_breaks_stay(batches):
    texts = ["A dog sleeps.  A cat.\r\n\nMy red dog sleeps here.\n", "", " 1999 ", "A cat."]
    assert Translator(None, "en", "de", batch_size=2).translate(texts) == [
        "A Hund schläft. A Katze.\r\n\nMy rot Hund schläft here.\n",
        "",
        " 1999 ",
        "A Katze.",
    ]
    assert batches == [["My red dog sleeps here.", "A dog sleeps."], ["A cat."]]


@given(st.text("aB. \n\r\x85\u2028。", max_size=30))
def test_cutting_and_joining_loses_no_text(text):
    pieces = Pieces.cut(text, "en")
    joined = pieces.replaced(pieces.sentences, "de")
    assert joined.sentences == pieces.sentences
    assert joined.text.replace(" ", "") == text.replace(" ", "")


def test_nothing_is_cut_off_or_emptied_in_silence(batches):
    translator = Translator(None, "en", "de")
    long = " ".join(f"dog {i}," for i in range(20))
    done = translator.translate([long, "語" * 200, "silence", "An endless dog."])
    assert done[0] == long.replace("dog", "Hund")
    assert (done[1].replace(" ", ""), done[2]) == ("語" * 200, "silence")
    assert max(len(text.split()) for batch in batches for text in batch) <= 12
    assert translator.counts["split"] >= 2
    assert translator.counts["unfinished"] == translator.counts["untranslated"] == 1


@pytest.mark.parametrize(
    "text",
    ["My <Query> sleeps.", "A careless <Query> dog <Query>", "XYZ is <Query> dog", "<Query>"],
)
def test_the_query_marker_survives(batches, text):
    [done] = Translator(None, "en", "de").translate([text])
    assert done == text.replace("dog", "Hund").replace("sleeps", "schläft")


def test_the_cache_is_kept_by_model_direction_and_settings(batches, cache):
    for name, target, beams in [("a", "de", 1), ("b", "de", 1), ("a", "fr", 1), ("a", "de", 2)] * 2:
        Translator(name, "en", target, beams=beams).translate(["dog"])
    assert len(batches) == 4
    for file in cache.rglob("*.chunk"):
        file.write_text("damaged" * 99)
    assert Translator("a", "en", "de", beams=1).translate(["dog"]) == ["Hund"]
    assert len(batches) == 5


def test_format_1_of_the_cache_still_opens(batches, cache):
    """The fixture is never to be regenerated: it stands for the caches that users have."""
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "translations-v1", cache)
    translator = Translator("old", "en", "de")
    done = translator.translate(["The old mill.", "Round and round.", "A dog."])
    assert done == ["Die alte Mühle.", "Rund und rund und", "A Hund."]
    assert batches == [["A dog."]] and translator.counts["unfinished"] == 1


@pytest.mark.parametrize(
    ("source", "target", "name", "tokens", "prefix"),
    [
        ("en", "de", "en-de", "", ""),
        ("en", "pt", "tc-big-en-pt", "pob por", ">>por<< "),
        ("pt", "en", "ROMANCE-en", "", ""),
        ("en", "pl", "en-zlw", "ces csb_Latn pol", ">>pol<< "),
        ("en", "te", "en-dra", "kan tam tel", ">>tel<< "),
        ("en", "zh-hant", "en-zh", "cmn cmn_Hans cmn_Hant yue", ">>cmn_Hant<< "),
    ],
)
def test_the_default_model_is_a_published_one(source, target, name, tokens, prefix):
    chosen = default_model(source, target)
    assert chosen == f"Helsinki-NLP/opus-mt-{name}"
    tokenizer = SimpleNamespace(get_vocab=lambda: [f">>{code}<<" for code in tokens.split()])
    assert direction("marian", tokenizer, source, target, chosen).prefix == prefix
    assert default_model("en", "th") == "facebook/m2m100_418M"


@pytest.mark.parametrize("lang", ["yo", "sw", "ms", "fa", "ar", "ace-latn"])
def test_nllb_gets_any_of_its_languages_by_the_usual_code(lang):
    codes = {"yo": "yor_Latn", "sw": "swh_Latn", "ms": "zsm_Latn", "fa": "pes_Arab"}
    codes |= {"ar": "arb_Arab", "ace-latn": "ace_Latn"}
    every = [*codes.values(), "arb_Latn", "ary_Arab", "ace_Arab", "eng_Latn"]
    tokenizer = SimpleNamespace(lang_code_to_id=dict.fromkeys(every, 1))
    assert direction("m2m_100", tokenizer, lang, "en").source_token == codes[lang]


ROWS = [
    ("plain", "Who sleeps?", "A cat eats. My red dog sleeps.", "red dog"),
    ("marked", "Where?", "A cat eats. It sits on a bank here.", "bank"),
    ("name", "Who?", "So careless Short won.", "Short"),
    ("rewritten", "Where?", "A dog. It has a steep bank here. A cat.", "bank"),
    ("lost", "Where?", "A careless bank fell.", "bank"),
    ("sign", "How much?", "It rose by 50% then.", "50%"),
    ("two", "What?", "One dog. Two cat. End.", "dog. Two cat"),
    ("none", "Who?", "A cat.", None),
]


def test_train_mode_carries_spans_and_counts_the_lost(translate, tmp_path):
    counts = translate(write_squad(tmp_path / "in.json", ROWS))
    done = {example.id: example for example in read_corpus(counts["output"]).examples}
    assert {id_: [gold.text for gold in one.answers] for id_, one in done.items()} == {
        "plain": ["rot Hund"],
        "marked": ["Ufer"],
        "name": ["Short"],
        "rewritten": ["Böschung"],
        "sign": ["50%"],
        "two": ["Hund. Two Katze"],
        "none": [],
    }
    assert not read_corpus(counts["output"]).repairs
    assert done["rewritten"].contexts == ("A Hund. It has a steep Böschung here. A Katze.",)
    assert (done["plain"].question, done["plain"].lang) == ("Wer schläft?", "de")
    assert done["none"].unanswerable
    keys = ("questions", "written", "answers_kept", "answers_lost")
    assert [counts[key] for key in keys] == [8, 7, 6, 1]
    routes = {"translation": 3, "markers": 1, "untranslated": 1, "marked_sentence": 1}
    assert counts["found_by"] == routes


def test_a_repeated_answer_keeps_its_place_and_an_alias_is_added(translate, tmp_path, monkeypatch):
    monkeypatch.setitem(GERMAN, "Munich", "München or Munich")
    rows = [
        {"id": "a", "context": "A dog. So dog bit dog.", "answer": "dog", "answer_start": 18},
        {"id": "b", "context": "In Munich now.", "answer": "Munich"},
    ]
    (tmp_path / "in.json").write_text(json.dumps([row | {"question": "Who?"} for row in rows]))
    counts = translate("in.json")
    first, second = read_corpus(counts["output"]).examples
    assert first.answers == (Gold("Hund", len("A Hund. So Hund bit ")),)
    assert second.answers == (Gold("München or Munich", 3), Gold("Munich", 14))
    assert counts["aliases"] == 1


def test_translate_test_keeps_every_question_and_ends_in_a_score(translate, isdg, tmp_path):
    gold = write_squad(tmp_path / "in.json", ROWS)
    counts = translate(gold, "--mode", "test")
    done = {example.id: example for example in read_corpus(counts["output"]).examples}
    assert list(done) == [row[0] for row in ROWS]
    assert [id_ for id_, one in done.items() if not one.labelled] == ["rewritten", "lost"]
    assert "Böschung" not in done["rewritten"].contexts[0]
    predictions = dict.fromkeys(done, "") | {"plain": "rot Hund", "sign": "50%", "name": "Katze"}
    (tmp_path / "de.json").write_text(json.dumps(predictions))
    back = ("--predictions", "--lang", "de", "--to", "en")
    assert translate("de.json", *back, out="en.json")["written"] == 8
    assert json.loads(isdg("score", gold, "en.json", "--json")[1])["exact_match"] == 100 * 3 / 8


def test_xqa_keeps_ids_documents_and_untranslated_aliases(translate, tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "_CHUNK_CHARACTERS", 60)
    asked = [{"question": "<Query> sleeps.", "answers": [text]} for text in ("dog", "bank", "eel")]
    found = [{"document": "A dog.\nA bank here.", "document_id": "d"}, {"document": ""}]
    (tmp_path / "en").mkdir()
    for split in ("dev", "train"):
        (tmp_path / f"en/{split}.txt").write_text("\n".join(map(json.dumps, asked)))
        (tmp_path / f"en/{split}_doc.json").write_text(f"{json.dumps(found)}\n" * 3)
    counts = translate("en", "--split", "dev")
    done = read_corpus(counts["output"]).examples
    assert [(one.id, [gold.text for gold in one.answers]) for one in done] == [
        ("dev_0", ["Hund", "dog"]),
        ("dev_1", ["Geldhaus", "bank"]),
        ("dev_2", ["eel"]),
    ]
    assert (done[2].question, done[2].sources[0]) == ("<Query> schläft.", "d")
    assert done[2].contexts == ("A Hund.\nA Ufer here.", "")
    assert [counts[key] for key in ("answers_kept", "answers_lost", "aliases")] == [1, 1, 2]
    assert "part of the input" in translate("en/dev.txt", "--overwrite", out="en")


def test_a_question_in_another_language_is_translated_from_that(translate, tmp_path):
    file = write_squad(tmp_path / "in.json", [("q", "Who sleeps?", "Ein dog.", "dog")])
    [done] = read_corpus(
        translate(file, "--lang", "de", "--question-lang", "en")["output"]
    ).examples
    assert (done.question, done.contexts) == ("Wer schläft?", ("Ein dog.",))


def test_a_sample_of_questions_is_translated_without_its_contexts(translate, tmp_path):
    rows = [(f"q{number}", "Who sleeps?", f"A dog {number}.", "dog") for number in range(9)]
    file = write_squad(tmp_path / "in.json", rows)
    given = {one.id: one for one in read_corpus(file).examples}
    samples = []
    for seed in (0, 1):
        options = ["--questions-only", "--sample", 3, "--seed", seed]
        done = read_corpus(translate(file, *options, out=f"out-{seed}")["output"]).examples
        for one in done:
            assert (one.question, one.question_lang, one.lang) == ("Wer schläft?", "de", "en")
            assert (one.contexts, one.answers) == (given[one.id].contexts, given[one.id].answers)
        samples.append({one.id for one in done})
    assert list(map(len, samples)) == [3, 3] and samples[0] != samples[1]
    assert "in de already" in translate(file, "--questions-only", "--question-lang", "de")


def test_an_interrupted_run_resumes_without_repeating_work(
    translate, batches, tmp_path, monkeypatch
):
    file = write_squad(tmp_path / "in.json", ROWS)
    monkeypatch.setattr(WordByWord, "stop_after", 4)
    translate(file, "--batch-size", 2)
    assert len(batches) == 4 and not (tmp_path / "out").exists()
    monkeypatch.setattr(WordByWord, "stop_after", None)
    assert translate(file, "--batch-size", 3)["written"] == 7
    asked = [text for batch in batches for text in batch]
    assert len(asked) == len(set(asked))
    assert translate(file)["sentences"]["translated"] == 0


def test_bad_requests_are_refused_and_nothing_is_overwritten(translate, isdg, tmp_path):
    file = write_squad(tmp_path / "in.json", ROWS)
    before = file.read_bytes()
    (tmp_path / "p.json").write_text('{"a": "dog"}')
    (tmp_path / "bare.json").write_text('{"question": "Who?", "context": "A dog."}')
    assert "Give --lang" in isdg("translate", file, "out", "--to", "de")[2]
    assert "in en already" in translate(file, "--to", "en")
    assert "not a language code" in translate(file, "--to", "../x")
    assert "at least 1" in translate(file, "--batch-size", 0)
    assert "--mode test" in translate("bare.json")
    assert "all 1 answers were lost" in translate(write_squad(tmp_path / "lost.json", ROWS[4:5]))
    (tmp_path / "half.json").write_text('{"a": "dog \\ud800"}')
    assert "half.json" in translate("half.json", "--predictions")
    assert "is the input" in translate("p.json", "--predictions", "--overwrite", out="p.json")
    assert "--overwrite" in translate("p.json", "--predictions", out=file)
    assert file.read_bytes() == before and not (tmp_path / "out").exists()


def direction(kind, tokenizer, source, target, name="m"):
    return find_direction(name, SimpleNamespace(model_type=kind), tokenizer, source, target)


def test_multilingual_models_get_their_language_tokens():
    nllb = transformers.NllbTokenizer(extra_special_tokens=["eng_Latn", "zho_Hans", "zho_Hant"])
    for kind, tokenizer, target, tokens, argument in [
        ("m2m_100", nllb, "zh", ("eng_Latn", "zho_Hans"), "forced_bos_token_id"),
        ("m2m_100", nllb, "zh-hant", ("eng_Latn", "zho_Hant"), "forced_bos_token_id"),
        ("mbart", transformers.MBart50Tokenizer(), "de", ("en_XX", "de_DE"), "forced_bos_token_id"),
        (
            "mbart",
            transformers.MBartTokenizer(),
            "ro",
            ("en_XX", "ro_RO"),
            "decoder_start_token_id",
        ),
    ]:
        expected = Direction("", tokens[0], {argument: tokenizer.get_vocab()[tokens[1]]})
        assert direction(kind, tokenizer, "en", target) == expected
    m2m = SimpleNamespace(lang_code_to_id={"en": 7, "de": 8})
    assert direction("m2m_100", m2m, "de", "en") == Direction("", "de", {"forced_bos_token_id": 7})
    with pytest.raises(IsdgError, match="no single language token for 'fi'"):
        direction("m2m_100", nllb, "en", "fi")


def test_other_models_get_a_prefix_or_a_refusal():
    marian = SimpleNamespace(get_vocab=lambda: {">>deu<<": 0, ">>nld<<": 1})
    assert direction("marian", marian, "en", "de").prefix == ">>deu<< "
    assert direction("t5", None, "en", "fr").prefix == "translate English to French: "
    with pytest.raises(IsdgError, match="it translates en to de"):
        direction("marian", marian, "de", "en", "Helsinki-NLP/opus-mt-en-de")
    with pytest.raises(IsdgError, match="it is a bert model"):
        direction("bert", None, "en", "de")


def tiny_t5(folder):
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    tokenizer = t5_style_tokenizer()
    config = transformers.T5Config(vocab_size=len(tokenizer), decoder_start_token_id=0, **sizes)
    return transformers.T5ForConditionalGeneration(config), tokenizer


def tiny_marian(folder):
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([string.ascii_letters]),
        model_writer=pieces,
        model_type="char",
        minloglevel=2,
    )
    (spm := folder / "pieces.spm").write_bytes(pieces.getvalue())
    tokens = ["</s>", "<unk>", "<pad>", "▁", *string.ascii_letters]
    (folder / "tokens.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 8}
    config = transformers.MarianConfig(
        vocab_size=len(tokens),
        d_model=8,
        max_position_embeddings=24,
        pad_token_id=2,
        decoder_start_token_id=2,
        **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()},
    )
    tokenizer = transformers.MarianTokenizer(str(spm), str(spm), str(folder / "tokens.json"))
    return transformers.MarianMTModel(config), tokenizer


@pytest.mark.filterwarnings("ignore:.*sacremoses")
@pytest.mark.parametrize("build", [tiny_t5, tiny_marian])
def test_a_real_model_loads_translates_and_is_cached(tmp_path, build):
    torch.manual_seed(0)
    network, tokenizer = build(tmp_path)
    network.generation_config.update(suppress_tokens=[0, 1, 2, 3], forced_eos_token_id=None)
    for part in (network, tokenizer):
        part.save_pretrained(tmp_path / "model")
    texts = ["A dog sleeps here and there", "Hi\nHo"]
    moved, logging = shutil.copytree(tmp_path / "model", tmp_path / "moved"), transformers.logging
    host = logging.get_verbosity(), logging.is_progress_bar_enabled()
    first, second = (Translator(str(one), "en", "de") for one in (tmp_path / "model", moved))
    done = first.translate(texts)
    assert (logging.get_verbosity(), logging.is_progress_bar_enabled()) == host
    assert done[0] != texts[0] and re.fullmatch(r"[\w ]+\n[\w ]+", done[1])
    assert first.counts["unfinished"] == first.counts["translated"] >= 3
    assert bool(first.counts["split"]) == (build is tiny_marian)
    assert (second.translate(texts), second.counts["translated"]) == (done, 0)


def test_a_model_that_cannot_do_it_is_refused(tmp_path):
    for part in tiny_t5(tmp_path):
        part.save_pretrained(tmp_path / "model")
    with pytest.raises(IsdgError, match=r"de to en .* only en to de, en to fr, en to ro"):
        Translator(str(tmp_path / "model"), "de", "en")
    with pytest.raises(IsdgError, match="device 'abacus'"):
        Translator(str(tmp_path / "model"), "en", "de", device="abacus")
    (tmp_path / "model" / "model.safetensors").write_text("damaged")
    for folder in (tmp_path, tmp_path / "model"):
        with pytest.raises(IsdgError, match=r"a folder that holds one.*m2m100_418M.*nllb"):
            Translator(str(folder), "en", "de").translate(["dog"])
