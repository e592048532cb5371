"""Pieces of regular expressions for the writing systems that need rules of their own."""

from collections import Counter
from unicodedata import bidirectional

QUERY = "<Query>"  # the gap in one of XQA's cloze questions

HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
HIRAGANA = "\u3041-\u3096\u309d-\u309f"
KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"
THAI = "\u0e01-\u0e3a\u0e40-\u0e4e"
LAO_BURMESE_KHMER = "\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
UNSPACED_BUT_THAI = HAN + HIRAGANA + KATAKANA + LAO_BURMESE_KHMER
UNSPACED = UNSPACED_BUT_THAI + THAI

_THAI_MARKS = "\u0e31\u0e34-\u0e3a\u0e47-\u0e4e"
THAI_SYLLABLE = (
    "[เ-ไ]?(?:[กขคตปพ][รลว]|ห[งญนมยรลว]|[ก-ฮ])"  # a leading vowel, and the first consonants
    f"[{_THAI_MARKS}]*(?:[อยว](?![{_THAI_MARKS}ะาำ]))?[ะาำๅ]*"  # the other vowels, and the tone
    f"(?:[ก-ฮ](?![{_THAI_MARKS}ะาำอ]))?(?:[ก-ฮ][ิุ]?์)?"  # a final consonant, and a silent one
)

# Case markers and forms of the copula, which Korean writes on to the end of a noun.
_KOREAN_ENDINGS = """은 는 이 가 을 를 의 에 와 과 도 만 로 으로 에서 에게 께서 한테 부터 까지 보다
    처럼 마다 조차 밖에 로서 으로서 로써 으로써 나 이나 란 이란 라는 이라는 라고 이라고 라 이라 다
    이다 며 이며 고 이고 인 이자 였다 이었다 였고 이었고 였으며 이었으며 였던 이었던 입니다 인가
    인가요 들"""
KOREAN_PARTICLES = f"(?:{'|'.join(_KOREAN_ENDINGS.split())}){{1,3}}"


def base_language(lang: str | None) -> str:
    """Drop a language code's subtags, so that `zh-hans` becomes `zh`."""
    return (lang or "").partition("-")[0]


def is_right_to_left(text: str) -> bool:
    """Whether most of a text's letters are written from right to left."""
    kinds = Counter(map(bidirectional, text))
    return kinds["R"] + kinds["AL"] > kinds["L"]
