"""Models that are estimated with o200k_base, in the framing of their usual chat template."""

from ctxaudit.tokens.framed import Frame

_USUAL = Frame(call=10, result=4, tool=10, tools=60)
FRAMES = {
    "deepseek-(v[4-9]|flash|chat|reasoner)": Frame(0, 2, 1, call=30, result=4, tools=220, reply=2),
    "deepseek": Frame(0, 1, 1, call=8, result=4, tools=100, reply=2),
    "(mi[sx]|mini|code|dev|pix|vox)s?tral": Frame(2, 2, 1, call=6, result=4, tool=13, reply=1),
    r"qwen(2|3-)": _USUAL._replace(system=5, user=5, assistant=5, tools=85),
    "qwen": _USUAL._replace(system=5, user=5, assistant=5, call=20, tools=205, reply=5),
    r"llama-3\.": _USUAL._replace(system=0, user=5, assistant=5, reply=30),
    "": _USUAL,
}
