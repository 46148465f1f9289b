"""Blank lines and repeats change nothing that is read. `benchmarks/stress.py` times them."""

import pytest

from hotcold.history.talk import speech
from hotcold.history.talk.statements import statements


@pytest.mark.parametrize("gap", ["\n" * 3000, " \r\n" * 1000])
@pytest.mark.parametrize("divider", ["  ---  ", "## Pasted"])
def test_a_divider_ends_ones_own_words_after_any_gap(gap, divider):
    prompt = f"Always use tabs in Go.{gap}{divider}{gap}Never use semicolons in scripts."
    assert [found.text for found in statements(prompt)] == ["Always use tabs in Go."]


@pytest.mark.parametrize(
    "quoted", ["“a poster, “Always use tabs”, hangs”", "「甲「乙」以后都用制表符」"]
)
def test_a_quotation_within_a_quotation_goes_with_it(quoted):
    assert speech.own_words(f"see {quoted} ok") == f"see {speech.QUOTE_MARK} ok"


def test_a_backtick_left_open_before_a_long_paste_hides_nothing():
    prompt = "Always use tabs in Go. The ` key sticks" + " and so on" * 700
    assert [found.text for found in statements(prompt)] == ["Always use tabs in Go."]
    assert speech.own_words("see `a b c` or `a b c d`") == f"see `a b c` or {speech.QUOTE_MARK}"


def test_only_the_first_rules_of_many_are_taken():
    prompt = " ".join(f"Never use library{n} in scripts." for n in range(200))
    assert [found.text.split()[2] for found in statements(prompt)] == [
        f"library{n}" for n in range(5)
    ]
