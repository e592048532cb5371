"""Choosing a language, in the same way in every command."""

import json

import pytest

from isdg.core.errors import IsdgError
from isdg.core.languages import language_code
from isdg.core.schema import Example, Gold
from isdg.corpora import read_corpus
from isdg.corpora.documents import read_documents
from isdg.corpora.languages import folder_language
from tests.support.writing import write_jsonl


def ask(lang, question_lang=None):
    return Example("q", "?", (f"Ana {lang}",), (Gold("Ana", 0),), False, lang, question_lang)


@pytest.fixture
def parallel(tmp_path):
    write_jsonl(map(ask, ("en", "fi", "yue")), tmp_path / "parallel.jsonl")
    return tmp_path / "parallel.jsonl"


@pytest.mark.parametrize(
    ("code", "written"),
    [
        ("de", "DE de. ｄｅ de_CH deu ger deu_Latn German Deutsch allemand"),
        ("nl", "Dutch nld"),
        ("zh", "zh zh-CN zho cmn Chinese Mandarin 中文"),
        ("zh-hant", "zh-Hant zh_TW zh-HK zho_Hant 繁體中文"),
        ("zh-hans", "zh-Hans zh-Hans-CN"),
        ("no", "no nor Norwegian"),
        ("nb", "nb nob"),
        ("tl", "tl tgl Tagalog"),
        ("he", "iw heb Hebrew"),
        ("sw", "swh swa Swahili"),
        ("ko", "kor_Hang ko-KR"),
        ("sr-latn", "sr-Latn srp_Latn"),
        ("yue", "yue Cantonese 粵語"),
        ("kmr", "kmr"),
        ("bxr", "bxr"),
        (None, "und"),
    ],
)
def test_any_name_or_code_gives_one_code(code, written):
    assert {language_code(text) for text in written.split()} == {code}


@pytest.mark.parametrize(
    "text", ["mixed", "English, German", "English/German", "12", "?", "Talutoe", "en-123-45"]
)
def test_what_is_not_one_language_is_refused(text):
    with pytest.raises(IsdgError, match="not a language code or name"):
        language_code(text)


@pytest.mark.parametrize(
    ("lang", "selected"),
    [
        ("zh", [("0", "zh"), ("1", "zh"), ("2", "zh-hant")]),
        ("zh-Hans", [("0", "zh-hans"), ("1", "zh-hans")]),
        ("zh-TW", [("2", "zh-hant")]),
        ("fr", [("3", "fr"), ("4", "fr"), ("5", "fr")]),
    ],
)
def test_rows_are_selected_however_their_language_is_written(tmp_path, lang, selected):
    written = enumerate(["zh", "zh-Hans", "zh-Hant", "fra", "fr-CA", "Français"])
    rows = "".join(f"{id_},?,Ana,{code}\n" for id_, code in written)
    (tmp_path / "a.csv").write_text(f"id,question,context,lang\n{rows}", encoding="utf-8")
    assert [(e.id, e.lang) for e in read_corpus(tmp_path / "a.csv", lang=lang).examples] == selected


def test_a_blank_question_language_is_the_contexts_where_other_rows_have_one(tmp_path):
    write_jsonl([ask("en"), ask("en", "de")], tmp_path / "a.jsonl")
    for lang in ("en", "de"):
        corpus = read_corpus(tmp_path / "a.jsonl", question_lang=lang)
        assert ([e.question_lang for e in corpus.examples], corpus.repairs) == ([lang], ())


def test_few_folder_names_are_languages(tmp_path):
    names = "it", "Italian", "zh_Hant", "dev", "qa", "gold", "bench", "polished"
    found = [folder_language(tmp_path / name / "dev.txt") for name in names]
    assert found == ["it", "it", "zh-hant", *[None] * 5]


def test_lang_picks_a_subfolder(parallel, tmp_path, isdg):
    folder = tmp_path / "t"
    isdg("convert", parallel, folder, "--to", "xqa")
    for lang in ("fi", "yue"):
        assert read_corpus(folder, lang=lang).examples[0].contexts == (f"Ana {lang}",)
        assert [one.text for one in read_documents([folder], lang=lang)] == [f"Ana {lang}"]
    assert len(read_documents([folder])) == 3
    assert list(json.loads(isdg("stats", folder, "--lang", "Finnish", "--json")[1])) == ["fi"]
    assert "`lang` to one of en, fi, yue" in isdg("stats", folder, "--lang", "de")[2]


def test_outputs_of_an_earlier_run_are_named(parallel, tmp_path, isdg):
    command = "convert", parallel, tmp_path / "t", "--to", "xqa", "--overwrite"
    assert "warning" not in isdg(*command, "--lang", "fi")[2]
    assert f"{tmp_path / 't/dev.txt'} is not from this run" in isdg(*command)[2]


def test_stats_has_a_row_for_each_parallel_language(parallel, isdg):
    assert list(json.loads(isdg("stats", parallel, "--json")[1])) == ["en", "fi", "yue"]


@pytest.mark.parametrize("name", ["stats", "rank", "score", "retrieve", "baseline"])
def test_the_question_language_can_be_selected(tmp_path, isdg, name):
    file = tmp_path / "a.jsonl"
    write_jsonl([ask("en"), ask("en", "de")], file)
    (tmp_path / "p.json").write_text('{"q": "Ana"}')
    command = [name, file]
    if name == "score":
        command += [tmp_path / "p.json"]
    elif name == "retrieve":
        command += [tmp_path / "o", "--documents", file, "--retriever", "bm25"]
    elif name == "baseline":
        pytest.importorskip("spacy")
        from tests.support.toy_tagger import save_ruler

        command = [name, "first-entity", file, "--tagger", save_ruler(tmp_path / "ruler")]
    assert "`question_lang`" in isdg(*command)[2]
    assert isdg(*command, "--question-lang", "de")[0] == 0


def test_norwegian_selects_both_of_its_written_standards(tmp_path):
    codes = ("no", "nob", "nb", "nn", "sv")
    rows = "".join(f"{code},Hvem?,Ola,{code}\n" for code in codes)
    (path := tmp_path / "nordic.csv").write_text(f"id,question,context,lang\n{rows}")
    found = [(one.id, one.lang) for one in read_corpus(path, lang="no").examples]
    assert found == [("no", "no"), ("nob", "nb"), ("nb", "nb"), ("nn", "nn")]
    assert [one.id for one in read_corpus(path, lang="nn").examples] == ["nn"]
