import json
import random
from math import inf, log, sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isdg.commands.rank import answer_ranks
from isdg.core.errors import IsdgError
from isdg.core.schema import Example, Gold
from isdg.core.words.splitting import split_words
from isdg.core.words.terms import index_terms
from isdg.corpora import read_corpus
from isdg.retrieval import select
from isdg.retrieval.paragraphs import CACHED_CHARACTERS, split_document
from isdg.retrieval.rankers import LEXICAL_RANKERS, Candidates


def ask(question, *documents, **fields):
    return Example("q", question, documents, **{"lang": "en", **fields})


def paragraphs(text, words, lang="en"):
    return [paragraph.text for paragraph in split_document(text, lang, words)]


def test_lines_are_merged_up_to_the_limit():
    text = " one two\r\n\r\nthree four.\nfive six seven\n \neight nine \n"
    assert paragraphs(text, 4) == ["one two\r\n\r\nthree four.", "five six seven", "eight nine"]
    assert [paragraph.start_word for paragraph in split_document(text, "en", 4)] == [0, 4, 7]


def test_a_long_line_is_split_at_sentence_ends_where_it_can_be():
    text = "One two. Three four. Five six seven eight, nine ten eleven.\nTwelve"
    assert paragraphs(text, 4) == [
        "One two. Three four.",
        "Five six seven eight,",
        "nine ten eleven.\nTwelve",
    ]
    assert paragraphs("北京是首都。上海是城市。", 4, "zh") == ["北京是首都。", "上海是城市。"]


pieces = st.sampled_from(["Ab", "cd ", " ", ". ", "\n", "\r\n", "北京", "。", "é", "\u2028"])


@given(st.lists(st.lists(pieces, max_size=30).map("".join), max_size=3), st.integers(1, 5))
def test_paragraphs_are_bounded_slices_that_lose_nothing(documents, words):
    selected = select(ask("", *documents), "truncate", keep=1000, words=words)
    assert "".join("".join(selected.contexts).split()) == "".join("".join(documents).split())
    for text, name, start in zip(
        selected.contexts, selected.sources, selected.offsets, strict=True
    ):
        assert not text or documents[int(name)][start : start + len(text)] == text
        assert len(split_words(text, "en")) <= words


@pytest.mark.parametrize("lang", ["en", "de", "es"])
def test_tfidf_equals_scikit_learn(lang):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_distances

    examples = read_corpus(f"sample:test.{lang}.json", lang=lang).examples
    documents = list(dict.fromkeys(example.contexts[0] for example in examples))
    for example in random.Random(0).sample(examples, 4):
        candidates = Candidates(ask(example.question * 2, *documents, lang=lang), 20)
        tfidf = TfidfVectorizer(analyzer=lambda text: index_terms(text, lang))
        matrix = tfidf.fit_transform(paragraph.text for paragraph in candidates.paragraphs)
        expected = cosine_distances(tfidf.transform([example.question * 2]), matrix)[0]
        assert expected.min() < 1
        assert candidates.scores("tfidf") == pytest.approx(expected, abs=1e-12)


def test_linear_and_reweighted_by_hand():
    example = ask("The Nile <Query> floods?", "the sand dunes\nNile nile Floods", "Query the rain")
    candidates = Candidates(example, 3)
    # The middle paragraph counts (2, 1) against the question's (1, 1), and all idfs are equal.
    # "Nile" is there in both cases, and "floods" only in another.
    middle = 5.1337 * (1 - 3 / sqrt(5 * 2)) - 0.1554 + 2 * 0.0499
    assert candidates.scores("reweighted") == pytest.approx([5.1337, middle, 5.1337])
    assert candidates.scores("linear") == pytest.approx(
        [5.1337 - 0.0861, middle + 0.4602 * log(3 / 400 + 1), 5.1337 - 0.0861]
    )


def test_the_interpolation_is_the_mean_of_the_two_ranks():
    candidates = Candidates(ask("red fox", "owl", "elk", "red hen", "yak", "red fox"), 400)
    assert candidates.order("truncate") == [0, 1, 2, 3, 4]
    assert candidates.order("tfidf") == [4, 2, 0, 1, 3]
    assert candidates.scores("tfidf_truncate") == [1, 2, 1.5, 3.5, 2]
    assert candidates.order("tfidf_truncate") == [0, 2, 1, 4, 3]


@pytest.mark.parametrize("ranker", LEXICAL_RANKERS)
@pytest.mark.parametrize(
    ("question", "documents"),
    [
        ("fox owl", ("fox owl elk", "elk owl fox", "owl elk fox")),
        ("Who is it?", ("fox", "owl", "elk")),
        ("fox", ("the", "...", "of it")),
    ],
)
def test_ties_and_empty_vocabularies_keep_retrieval_order(ranker, question, documents):
    assert select(ask(question, *documents), ranker, keep=5).contexts == documents


@pytest.mark.parametrize(
    ("lang", "question", "wrong", "right"),
    [
        ("zh", "<Query>是中国的首都", "上海是美丽的城市", "北京成为中国首都已经很久"),
        ("ta", "தலைநகரம் எது", "எது மதுரை", "சென்னை தலைநகரம் ஆகும்"),
        ("ko", "한국의 수도는?", "부산은 항구이다", "서울은 한국 수도이다"),
        ("ja", "日本の首都は", "大阪は都市です", "東京は日本国の首都です"),
        ("th", "เมืองหลวงคืออะไร", "แมวกินปลา", "กรุงเทพเป็นเมืองหลวงของไทย"),
    ],
)
def test_ranking_in_other_scripts(lang, question, wrong, right):
    assert select(ask(question, wrong, right, lang=lang), "linear", keep=1).contexts == (right,)


def test_a_name_is_stemmed_alike_in_a_question_of_another_language():
    example = ask("Was ist Athens?", "Rome", "It was Athens", question_lang="de")
    assert Candidates(example, 400).scores("tfidf") == pytest.approx([1, 0])


def test_answers_move_with_their_paragraphs():
    golds = (Gold("Lima", 13, 1), Gold("Dry", 0, 1), Gold("Peru"), Gold("here.\nIn", 4, 1))
    documents = ("Wet there.", "Dry here.\nIn Lima, Peru.")
    example = ask("Where in Peru?", *documents, sources=("a", "b"), answers=golds)
    selected = select(example, "tfidf", keep=2, words=3)
    assert selected.contexts == ("In Lima, Peru.", "Wet there.")
    assert (selected.sources, selected.offsets) == (("b", "a"), (10, 0))
    assert selected.answers == (Gold("Lima", 3, 0), Gold("Dry"), Gold("Peru"), Gold("here.\nIn"))
    again = select(selected, "tfidf", keep=1, words=1)
    assert (again.contexts, again.sources, again.offsets) == (("Peru.",), ("b",), (19,))


def test_occurrences_outside_the_kept_paragraphs_are_dropped():
    example = ask("fox", "owl\nfox owl", occurrences=(Gold("owl", 0), Gold("owl", 8)))
    assert select(example, "tfidf", keep=1, words=2).occurrences == (Gold("owl", 4),)


@pytest.mark.parametrize("documents", [(), ("", " \n")])
def test_blank_documents_give_one_empty_context(documents):
    selected = select(ask("Who?", *documents), "linear", keep=5)
    assert (selected.contexts, selected.sources, selected.offsets) == (("",), ("0",), (0,))


@pytest.mark.parametrize(
    ("ranker", "keep", "words", "message"),
    [("best", 1, 1, "no ranker 'best'"), ("tfidf", 0, 1, "`keep`"), ("tfidf", 1, 0, "`words`")],
)
def test_bad_settings_are_refused(ranker, keep, words, message):
    with pytest.raises(IsdgError, match=message):
        select(ask("Who?", "Ann."), ranker, keep=keep, words=words)


def test_the_cache_of_documents_is_bounded():
    for number in range(12):
        split_document(f"{number}{'x' * (CACHED_CHARACTERS // 10)}", "en", 400)
    assert len(split_document.cache) == 9
    split_document.cache_clear()


@pytest.fixture
def xqa(tmp_path):
    """With tf-idf the answers rank 1st, 7th and nowhere; in retrieval order 3rd, 7th, nowhere."""
    documents = ["owl", "elk", "fox den", "yak", "hen", "cod", "The Bee."]
    rows = [("fox <Query>", "den"), ("Who?", "a bee"), ("owl", "moth")]
    questions = [json.dumps({"question": text, "answers": [answer]}) for text, answer in rows]
    line = json.dumps([{"document": text} for text in documents])
    (tmp_path / "dev.txt").write_text("\n".join(questions))
    (tmp_path / "dev_doc.json").write_text("\n".join([line] * 3))
    return tmp_path / "dev.txt"


def test_rank_reports_recall(isdg, xqa):
    status, out, _ = isdg("rank", xqa, "--lang", "en", "--json")
    result = json.loads(out)
    assert (status, result["questions"], result["paragraphs_per_question"]) == (0, 3, 7)
    assert list(result["recall"]) == list(LEXICAL_RANKERS)
    third = 100 / 3
    deep = {"5": third, "16": 2 * third, "all": 2 * third}
    assert result["recall"]["truncate"] == pytest.approx({"1": 0, **deep})
    assert result["recall"]["tfidf"] == pytest.approx({"1": third, **deep})


def test_rank_prints_a_row_for_each_chosen_ranker(isdg, xqa):
    status, out, err = isdg("rank", xqa, "--ranker", "tfidf", "tfidf")
    assert status == 0
    assert [line.split() for line in out.splitlines()[1:-1]] == [
        ["tfidf", "33.3", "33.3", "66.7", "66.7"]
    ]
    assert "Set --lang" in err


def test_rank_needs_answers(isdg, tmp_path):
    (tmp_path / "bare.jsonl").write_text('{"question": "Who?", "context": "Ann."}')
    status, out, err = isdg("rank", tmp_path / "bare.jsonl")
    assert (status, out) == (1, "")
    assert "Choose a file with answers" in err


@pytest.mark.parametrize(("gold", "rank"), [(Gold("50", 7, 1), 3), (Gold("50"), inf)])
def test_recall_counts_an_annotated_answer_inside_a_word(gold, rank):
    example = Example("q", "?", ("ఒకటి రెండు మూడు", "ఇది ఒక\n50వ రోజు"), (gold,), lang="te")
    assert answer_ranks(example, Candidates(example, 2), ["truncate"]) == {"truncate": rank}
