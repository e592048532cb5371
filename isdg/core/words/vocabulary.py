"""The stop words of each language."""

from collections.abc import Iterable
from functools import cache
from unicodedata import normalize

from isdg.core.words.scripts import base_language

# stopwordsiso pools many lists, and for these languages holds words such as "invention", "Jahre"
# and "Россия". bm25s has NLTK's lists of function words.
_BM25S_LISTS = {
    "de": "GERMAN",
    "en": "EN_PLUS",
    "es": "SPANISH",
    "fr": "FRENCH",
    "it": "ITALIAN",
    "nl": "DUTCH",
    "pt": "PORTUGUESE",
    "ru": "RUSSIAN",
}
_MISSING = {
    "de": "wann warum wem wen wer wessen wurde wurden",
    "es": "cuál cuáles cuándo cuánta cuántas cuánto cuántos cómo dónde quién quiénes",
    "fr": "a cet cette combien comment dont où quand quel quelle quelles quels quoi",
    "pt": "onde quais quantas quantos é",
    "ru": "её какие каким каких какого какое каком какую которая которые который сколько также это",
    "ta": """அங்கு அது அதன் அதை அந்த அல்லது அவர் அவர்கள் அவரது அவள் அவன் அவை ஆகிய ஆகும் ஆம் ஆனால்
        இங்கு இது இதன் இதில் இதை இந்த இருந்த இருந்தது இருந்து இல் இல்லை இவர் இவை உள்ள உள்ளது உள்ளன
        எங்கே எத்தனை எது எந்த எப்படி எப்போது என என்பது என்ற என்று என்ன என்னும் எனும் ஏன் ஒரு ஓர்
        கொண்ட கொண்டு சில தன் தனது நாம் நான் பல பற்றி பின்னர் போது போன்ற மட்டும் மற்றும் மிக மிகவும்
        மூலம் மேலும் யார் வரை""",
    "te": """అది అని అనే ఆ ఇది ఈ ఉంది ఉన్న ఉన్నాయి ఎంత ఎక్కడ ఎన్ని ఎప్పుడు ఎలా ఎవరు ఏ ఏది ఏమిటి ఒక కానీ
        కి కు కూడా తన తో నుండి నుంచి మరియు యొక్క లేదా లో వద్ద""",
    "uk": "а в за зі його на не ні у хто яка яке яких якого які і",
}
# These listed words can decide a question, so they are kept: "Who won?", "Henry VIII", "two".
_MEANINGFUL = {
    "en": "don ma won",
    "es": "estado estados",
    "hi": "घर दो वर्ग",
    "pl": "dwa dwaj dwie dwoje ii iii iv ix jeden jedna jedno vi vii viii xi xii xiii xiv xv",
    "ru": "два один три",
    "sw": "mmoja moja sauti",
}


@cache
def stop_words(lang: str | None) -> frozenset[str]:
    """Return a language's function words in lower case, both composed and decomposed."""
    lang = base_language(lang)
    listed = {word.lower() for word in _published(lang)} | set(_MISSING.get(lang, "").split())
    words = listed - set(_MEANINGFUL.get(lang, "").split())
    return frozenset(
        form
        for word in words
        if not word.isnumeric()
        for form in (normalize("NFC", word), normalize("NFD", word))
    )


def _published(lang: str) -> Iterable[str]:
    if not lang:
        return ()
    if lang in _BM25S_LISTS:
        from bm25s import stopwords

        return getattr(stopwords, f"STOPWORDS_{_BM25S_LISTS[lang]}")
    import stopwordsiso

    return stopwordsiso.stopwords(lang)
