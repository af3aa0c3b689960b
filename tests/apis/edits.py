"""Random edits of the kinds that changes make."""

import json
from itertools import accumulate, groupby

from ctxaudit.apis import APIS
from ctxaudit.trace import FIVE_MINUTES, HALF_HOUR, ONE_HOUR, TWELVE_HOURS, Kind, Part
from tests.apis.bodies import EDITOR, SECTIONS, blocks

LIFETIMES = {
    "openai-chat": [HALF_HOUR, FIVE_MINUTES],
    "openai-responses": [HALF_HOUR],
    "anthropic": [FIVE_MINUTES, ONE_HOUR],
    "bedrock": [FIVE_MINUTES, ONE_HOUR],
    "gemini": [],
}
WORDED = Kind.TEXT, Kind.TOOL_RESULT, Kind.DOCUMENT


def edited(call, random):
    sections = {name: blocks(getattr(call, name)) for name in SECTIONS}
    for edit in EDITS:
        if random.random() < 0.4:
            edit(call, sections, random)
    chains = {name: EDITOR.chain(found) for name, found in sections.items()}
    return call._replace(**chains, options=changed_options(call, random))


def remade(call, block, **fields):
    return EDITOR.block(call, block.part._replace(**fields))


def pick(found, random, wanted):
    return random.choice([n for n, block in enumerate(found) if wanted(block)] or [None])


def items(found):
    numbers = accumulate(block.opens for block in found)
    runs = groupby(zip(numbers, found, strict=True), lambda pair: pair[0])
    return [[block for _, block in run] for _, run in runs]


def shuffle_and_drop_tools(call, sections, random):
    if not any(block.ref for block in sections["tools"]):  # a namespace stays together
        sections["tools"] = random.sample(sections["tools"], len(sections["tools"]))
    del sections["tools"][random.randint(0, 4) :]


def add_tool(call, sections, random):
    neutral = '{"name":"new","description":"Is new.","parameters":{"type":"object"}}'
    sections["tools"].append(EDITOR.block(call, Part(Kind.TOOL, "", neutral, "new", opens=True)))


def defer_tool(call, sections, random):
    tools = sections["tools"]
    if APIS[call.api].terms.defer and tools:
        tools[-1] = remade(call, tools[-1], deferred=tools[-1].kind is Kind.TOOL)


def sort_keys(call, sections, random):
    def ordered(value):
        return json.loads(json.dumps(value, sort_keys=True))

    for found in sections["tools"], sections["messages"]:
        for n, block in enumerate(found):
            if block.kind in (Kind.TOOL, Kind.TOOL_CALL) and block.text.startswith("{"):
                value = json.loads(block.text)
                is_tool = block.kind is Kind.TOOL
                value = (
                    value | {"parameters": ordered(value["parameters"])}
                    if is_tool
                    else ordered(value)
                )
                sent = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
                found[n] = remade(call, block, text=sent)


def drop_messages(call, sections, random):
    history = items(sections["messages"])
    kept = [item for item in history[1:-1] if random.random() < 0.6]
    sections["messages"] = [
        block for item in history[:1] + kept + history[1:][-1:] for block in item
    ]


def drop_a_block(call, sections, random):
    if (n := pick(sections["messages"], random, lambda block: not block.opens)) is not None:
        del sections["messages"][n]


def reword(call, sections, random):
    for found in sections["system"], sections["messages"]:
        if (n := pick(found, random, lambda block: block.kind in WORDED)) is not None:
            found[n] = remade(call, found[n], text='{"cut":true}')


def split(call, sections, random):
    for name in "system", "messages":
        found = sections[name]
        kinds = [Kind.TEXT] if call.api == "gemini" else [Kind.TEXT, Kind.TOOL_RESULT]
        if (
            n := pick(found, random, lambda b, kinds=kinds: b.kind in kinds and b.length > 4)
        ) is not None:
            head = remade(call, found[n], text=found[n].text[:3], marker=None)
            tail = remade(call, found[n], text=found[n].text[3:], opens=name == "system")
            found[n : n + 1] = head, tail


def add_texts(call, sections, random):
    def said(role, words, opens):
        return EDITOR.block(call, Part(Kind.TEXT, role, words, opens=opens))

    is_openai = call.api.startswith("openai")
    sections["system"].append(said("system", "Cite sources.", True))
    sections["messages"].insert(0, said("user", "So far: rain.", True))
    sections["messages"].append(said("system" if is_openai else "user", "It is noon.", is_openai))


def move_markers(call, sections, random):
    for name, found in sections.items():
        for n, block in enumerate(found):
            held = name == "system" and n == 0 and call.options.instructions
            if block.kind in (*WORDED, Kind.TOOL, Kind.TOOL_CALL, Kind.MEDIA) and not held:
                found[n] = EDITOR.marked(block, random.choice([None, None, *LIFETIMES[call.api]]))


def changed_options(call, random):
    choices = {"output_limit": [None, 256]}
    if call.api == "anthropic":
        choices["auto_marker"] = [None, FIVE_MINUTES, ONE_HOUR]
    if call.api.startswith("openai"):
        choices |= {"cache_key": [None, "k"], "explicit_cache": [False, True]}
        choices |= {"cache_lifetime": [None, TWELVE_HOURS]}
        choices |= {"instructions": [False, call.options.instructions]}
    return call.options._replace(**{key: random.choice(values) for key, values in choices.items()})


EDITS = [
    *(shuffle_and_drop_tools, add_tool, defer_tool, sort_keys, drop_messages, drop_a_block),
    *(reword, split, add_texts, move_markers),
]


def state(call):
    """All that `write` must keep. It may add a tool search tool."""
    found = [block for name in SECTIONS for block in blocks(getattr(call, name))]
    kept = [b for b in found if not (b.kind is Kind.BUILTIN_TOOL and "tool_search" in b.name)]
    return [(b.kind, b.role, b.text, b.digest, b.marker, b.deferred) for b in kept], call.options
