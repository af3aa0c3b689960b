import pytest

from ctxaudit.experiments.grading.matching import agrees, is_right
from ctxaudit.experiments.sending.answer import Answer


@pytest.mark.parametrize(
    ("expected", "reply", "right"),
    [
        ("Röntgen", "It was Wilhelm RONTGEN.", True),
        ("the Beatles", "Beatles, in 1964", True),
        ("1200", "It costs $1,200.00.", True),
        ("12", "It costs 12.5, or 120.", False),
        ("5", "It was -5 degrees.", False),
        ("2", "Nothing is said [Source 2].", False),
        ("no", "Yes, and there is no fee.", False),
        ("No", "No. That is so.", True),
        ("A", "It is a guess, but B.", False),
        ("B", "I think B.", True),
        ("東京", "首都は東京です。", True),
        ("1964", "それは1964年です。", True),
        ("서울", "수도는 서울입니다.", True),
        ('{"a": 1, "b": 2}', '```json\n{"b": 2, "a": 1}\n```', True),
        ('{"a": 1}', '{"a": 1, "b": 2}', False),
        ("Paris", "", False),
        ("", "Paris", False),
    ],
)
def test_an_expected_answer(expected, reply, right):
    assert is_right(Answer(reply), [expected]) is right


@pytest.mark.parametrize(
    ("reference", "reply", "same"),
    [
        ("The fee is 40 euros [Source 7].", "The fee is 40 euros [Source 2].", True),
        ("The fee is 40 euros.", "According to the terms, the fee is 40 euros.", True),
        ("The fee is 40 euros.", "The fee is 45 euros.", False),
        ("The ticket belongs to billing.", "The ticket belongs to shipping.", False),
        ("The fee is refundable.", "The fee isn't refundable.", False),
        ("Ask for Maria at the desk.", "Ask for Mario at the desk.", False),
        ("B", "C", False),
        ("The answer is B.", "The answer is C.", False),
        ("料金は返金されます。", "担当者に連絡してください。", False),
        ('{"ok": true, "n": 2}', '{"n": 2, "ok": true}', True),
        ('{"ok": true, "n": 2}', '{"n": 2, "ok": false}', False),
        ("", "", False),
    ],
)
def test_agreement(reference, reply, same):
    assert agrees(Answer(reference), Answer(reply), "What is the fee?") is same


def test_a_choice_among_the_questions_own_words_must_be_the_same():
    question = "Is this review positive or negative?"
    assert not agrees(
        Answer("Overall it sounds positive."), Answer("Overall it sounds negative."), question
    )


def test_tool_calls_agree_by_name_and_arguments_in_any_order():
    def calling(*calls):
        return Answer(tool_calls=calls)

    both = calling(("find", '{"a": 1, "b": 2}'), ("ping", "{}"))
    assert agrees(both, calling(("ping", ""), ("find", '{"b":2,"a":1}')), "")
    assert not agrees(both, calling(("ping", "{}"), ("find", '{"a": 1, "b": 3}')), "")
