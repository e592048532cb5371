import pytest

from isdg.core.words.sentences import sentence_around

WRAPPED = "Die Pumpe wird alle sechs Monate von einem Techniker der\r\nFirma Roth gewartet."

LONG_HEADING = "Her early life and her education in the north of Ecuador"
LONG_LINE = (
    "Eva grew up in Quito, where her parents ran a shop that sold hats and maps to the tourists."
)


@pytest.mark.parametrize(
    ("text", "span", "sentence"),
    [
        ("Otters swim. They sleep in kelp. It is cold.", "kelp", "They sleep in kelp."),
        ("One ends. Two ends. Three ends.", "ends. Two", "One ends. Two ends."),
        ("Er kam am 3. Mai an. Gut.", "Mai", "Er kam am 3. Mai an."),
        ("海獭会游泳。它们睡在海藻里。很冷。", "海藻", "它们睡在海藻里。"),
        (f"Wartung\n{WRAPPED} Sonst nie.", "Roth", WRAPPED),
        ("Pump\nThe valve is\nmade of brass.\n\nnext", "brass", "The valve is\nmade of brass."),
        ("Youth\nEva grew up in Quito.\n", "Quito", "Eva grew up in Quito."),
        ("Phones\niPhones came late.", "late", "iPhones came late."),
        (f"{LONG_HEADING}\n{LONG_LINE}", "Eva", LONG_LINE),
        ("It opened in 1911.² It shut.", "shut", "It shut."),
        ("Some text.", "", ""),
    ],
)
def test_the_sentence_around_a_span(text, span, sentence):
    start = text.index(span)
    assert sentence_around(text, start, start + len(span)) == sentence


def test_a_text_without_stops_gives_a_bounded_sentence():
    assert len(sentence_around("a " * 50_000, 40_000, 40_001)) <= 2001
