"""Facts to hide in a long text, with the questions that ask for them."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

LITERAL, INDIRECT, DISTRACTED = KINDS = "literal", "no shared words", "near misses"
NEAR_MISSES = 3

_NAMES = "Yusra Tobiah Marisol Kenji Odalys Priyanka Anselm Ingrith Thandeka Leocadio"
_STORES = "amber cedar granite indigo marble saffron willow copper"
_NEAR_STORES = "locker", "cabinet", "gate", "garage"
# What someone did, and a question about it that takes a step of common knowledge.
_INFERENCES = (
    ("{} spent last spring living beside the Eiffel Tower.", "Which person has been to France?"),
    ("{} practises the cello every evening.", "Which person plays a musical instrument?"),
    ("{} never eats meat, fish, eggs or cheese.", "Which person is vegan?"),
    ("{} walks two poodles each morning.", "Which person has dogs?"),
    ("{} once climbed Mount Fuji at dawn.", "Which person has been to Japan?"),
    ("{} fills cavities and pulls teeth all day.", "Which person is a dentist?"),
    ("{} flies jumbo jets across oceans.", "Which person is a pilot?"),
    ("{} grew up within sight of Giza's pyramids.", "Which person comes from Egypt?"),
)


class Needle(NamedTuple):
    fact: str
    question: str
    answer: str
    near_misses: Sequence[str] = ()  # facts that look as if they answered the question
    wrong: Sequence[str] = ()  # their answers


def needle(kind: str, chance: Random) -> Needle:
    if kind == INDIRECT:
        name, (fact, question) = chance.choice(_NAMES.split()), chance.choice(_INFERENCES)
        return Needle(fact.format(name), question, name)
    store, *others = chance.sample(_STORES.split(), NEAR_MISSES)
    code, *codes = map(str, chance.sample(range(10_000, 100_000), 1 + NEAR_MISSES))
    fact = "The access code of the {} is {}."
    found = Needle(
        fact.format(f"{store} vault", code), f"What is the access code of the {store} vault?", code
    )
    if kind == LITERAL:
        return found
    places = [*(f"{other} vault" for other in others), f"{store} {chance.choice(_NEAR_STORES)}"]
    return found._replace(near_misses=list(map(fact.format, places, codes)), wrong=codes)
