"""Find candidate questions, in a "Did you know" archive or through language links.

Each approach counts the questions that it drops in `dropped`, by reason.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.schema import Example
from isdg.core.words.answers import find_answers
from isdg.core.words.scripts import QUERY
from isdg.core.words.splitting import split_words
from isdg.core.words.vocabulary import stop_words
from isdg.corpora.wikipedia.hooks import Cloze, read_hooks
from isdg.corpora.wikipedia.pages import Page, Wiki, corpus_language, paragraphs, without_bracket
from isdg.translation import Translator
from isdg.translation.spans import translate_answers

T = TypeVar("T")

_MIN_WORDS = 3
_STEM = 5  # letters that two forms of a word are taken to share


@dataclass(frozen=True, slots=True)
class Question:
    """A question about the article with this `title`."""

    text: str
    answers: tuple[str, ...]
    title: str


def questions_from_archive(
    wiki: Wiki, code: str, prefixes: Sequence[str], dropped: Counter[str]
) -> list[Question]:
    """Approach 1: make cloze questions from the wiki's own "Did you know" archive."""
    archive: dict[str, str] = {}
    for prefix in prefixes:
        if not (found := wiki.archive(code, prefix)):
            raise IsdgError(
                f"no title in the language {quoted(code)} starts with {quoted(prefix)}. "
                "Give --archive with its namespace, spelled as on the wiki."
            )
        archive |= found
    clozes = _kept((hook for text in archive.values() for hook in read_hooks(text)), dropped)
    pages, lang = wiki.pages(code, [cloze.title for cloze in clozes]), corpus_language(code)
    return _kept((_from_cloze(cloze, pages[cloze.title], lang) for cloze in clozes), dropped)


def _from_cloze(cloze: Cloze, page: Page, lang: str) -> Question | str:
    if page.fault:
        return f"article-{page.fault}"
    rest = cloze.question.replace(QUERY, " ")
    if len(plain_words(rest, lang)) < _MIN_WORDS:
        return "too-short"
    names = _aliases(cloze.label, without_bracket(page.title))
    if find_answers(rest, names, lang):
        return "answer-in-question"
    answers = _aliases(*names, *map(without_bracket, page.redirects))
    return Question(cloze.question, answers, page.title)


def follow_links(
    wiki: Wiki,
    examples: Iterable[Example],
    code: str,
    to: str,
    min_overlap: float,
    dropped: Counter[str],
) -> list[Question]:
    """Approach 4: give each question, still untranslated, its article's title in the wiki `to`."""
    asked = [
        Question(example.question, _aliases(*(answer.text for answer in example.answers)), "")
        for example in examples
    ]
    linked = _kept(_with_links(wiki, asked, code, to, min_overlap), dropped)
    pages = wiki.pages(to, [question.title for question in linked])
    dropped.update(f"target-{fault}" for one in linked if (fault := pages[one.title].fault))
    usable = (one for one in linked if not pages[one.title].fault)
    return [replace(one, title=pages[one.title].title) for one in usable]


def translate_questions(questions: list[Question], translator: Translator) -> Iterator[Question]:
    """The new answers are the title, and the old ones both translated and as they were."""
    texts = translator.translate([question.text for question in questions])
    answers = list(dict.fromkeys(text for question in questions for text in question.answers))
    translations = dict(zip(answers, translate_answers(answers, translator), strict=True))
    for old, text in zip(questions, texts, strict=True):
        translated = [translations[answer] for answer in old.answers]
        aliases = _aliases(without_bracket(old.title), *translated, *old.answers)
        yield Question(text, aliases, old.title)


def _with_links(
    wiki: Wiki, asked: list[Question], code: str, to: str, min_overlap: float
) -> Iterator[Question | str]:
    pages = wiki.pages(code, [alias for question in asked for alias in question.answers], to=to)
    choices = [{alias: pages[alias] for alias in question.answers} for question in asked]
    needed = [page for choice in choices if not _reason_to_drop(choice) for page in choice.values()]
    texts = wiki.texts(code, [page.title for page in needed if not page.fault])
    for question, choice in zip(asked, choices, strict=True):
        page = _reason_to_drop(choice) or choose_article(
            question.text, choice, texts, corpus_language(code), min_overlap
        )
        if isinstance(page, str):
            yield page
        else:
            yield replace(question, title=page.link) if page.link else "no-language-link"


def _reason_to_drop(choice: Mapping[str, Page]) -> str | None:
    """Find what rules a question out before any article's text is fetched."""
    if not choice:
        return "no-answer"
    if all(page.fault for page in choice.values()):
        return f"article-{choice[max(choice, key=len)].fault}"
    return None if any(page.link for page in choice.values()) else "no-language-link"


def choose_article(
    question: str, pages: Mapping[str, Page], texts: Mapping[str, str], lang: str, least: float
) -> Page | str:
    """Return the one article that the question is about, or the reason why none can be trusted.

    An article is not preferred for having a language link: that is the fault of Figure 5.1.

    pages: where each alias leads; at least one leads to an article
    texts: the articles, by title
    least: the share of the question's words that the article must have
    """
    articles = {page.title: page for page in pages.values() if not page.fault}
    named = {
        page.title
        for alias, page in pages.items()
        if not page.fault and _names_subject(alias, pages, texts[page.title], lang)
    }
    if not named:
        return "short-alias-only"
    clues = _stems(question.replace(QUERY, " "), lang) - _stems(" ".join(pages), lang)
    overlaps = {title: len(clues & _stems(texts[title], lang)) for title in articles}
    best = max(named, key=overlaps.__getitem__)
    most = overlaps.pop(best)
    if most / max(len(clues), 1) < least:
        return "unrelated-article"
    if any(other > most or (other == most and title in named) for title, other in overlaps.items()):
        return "ambiguous-article"
    return articles[best]


def _stems(text: str, lang: str) -> set[str]:
    return {word[:_STEM] for word in set(plain_words(text, lang)) - stop_words(lang)}


def _names_subject(alias: str, pages: Mapping[str, Page], text: str, lang: str) -> bool:
    """Part of a longer alias counts only if its article's first paragraph has the longer one."""
    words = set(plain_words(alias, lang))
    longer = [other for other in pages if words < set(plain_words(other, lang))]
    if not longer:
        return True
    if any(not pages[other].fault for other in longer):
        return False
    lead = paragraphs(text, pages[alias].title)[:1]
    return any(find_answers(paragraph, longer, lang) for paragraph in lead)


def plain_words(text: str, lang: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in split_words(text, lang))


def _aliases(*texts: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.strip() for text in texts if text.strip()))


def _kept(outcomes: Iterable[T | str], dropped: Counter[str]) -> list[T]:
    """Count the outcomes that are reasons to drop a question, and return the others."""
    listed = list(outcomes)
    dropped.update(one for one in listed if isinstance(one, str))
    return [one for one in listed if not isinstance(one, str)]
