"""Every prompt in a repository."""

from collections import Counter

from ctxaudit.review.draft import Draft
from ctxaudit.review.instructions import drafts_of_agents
from ctxaudit.review.repository import Repository
from ctxaudit.review.samples import Samples
from ctxaudit.review.slots import Filler, Fragment, PromptSlot, Verbatim
from ctxaudit.review.source.search import drafts_in_code
from ctxaudit.review.templates.search import drafts_in_templates
from ctxaudit.review.values import TracedText

TAIL = 200  # characters of fixed text that may follow a question


def drafts_in(repository: Repository, samples: Samples) -> list[Draft]:
    agents, code = drafts_of_agents(repository), drafts_in_code(repository)
    taken = {file for draft in agents for file in draft.files}
    taken |= {fragment.at.file for draft in code for fragment in draft.fragments}
    for draft in code:
        draft.messages = [m._replace(words=_sampled(m.words, samples)) for m in draft.messages]
    drafts = [*drafts_in_templates(repository, samples.values, taken), *code, *agents]
    uses: Counter[str] = Counter()
    for draft in drafts:
        uses[draft.id] += 1
        draft.id += f"#{uses[draft.id]}" * (uses[draft.id] > 1)
        _take_last_slot_for_the_question(draft)
        if samples.tools and draft.tools is None and (draft.messages or draft.left_out):
            draft.tools = list(samples.tools)
            draft.left_out = [each for each in draft.left_out if "tools" not in each]
    return drafts


def _sampled(words: TracedText, samples: Samples) -> TracedText:
    """In code, a value gives a slot its size. The code has shown whether it changes."""

    def filled(fragment: Fragment) -> Fragment:
        if isinstance(fragment, PromptSlot) and fragment.text is None:
            value = samples.values.values.get(fragment.name.rpartition(".")[2])
            return (
                fragment._replace(text=value.known) if isinstance(value, TracedText) else fragment
            )
        return fragment

    return TracedText(map(filled, words.fragments))


def _take_last_slot_for_the_question(draft: Draft) -> None:
    """Whatever it is called, since two calls that were quite the same would be cached whole."""
    if not draft.messages or draft.messages[-1].role != "user":
        return
    if any(slot.provenance.filler.changes for slot in draft.messages[-1].words.slots):
        return
    fragments, behind = list(draft.messages[-1].words.fragments), 0
    for index, each in reversed(list(enumerate(fragments))):
        if isinstance(each, Verbatim):
            behind += len(each.text)
        elif behind < TAIL and each.provenance.by_name and each.provenance.filler is Filler.STEADY:
            fragments[index] = each._replace(
                provenance=each.provenance._replace(filler=Filler.INPUT)
            )
            draft.messages[-1] = draft.messages[-1]._replace(words=TracedText(fragments))
            return
        else:
            return
