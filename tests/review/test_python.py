import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit.review.drafting import drafts_in
from ctxaudit.review.repository import Repository
from ctxaudit.review.samples import Samples
from tests.review.trees import POLICY, marked, warnings

HEAD = """\
import functools, os, string, textwrap, time, uuid, json, yaml, jinja2, litellm, anthropic
from datetime import date, datetime, timezone
from pathlib import Path
from openai import OpenAI
client = OpenAI()
POLICY = (Path(__file__).parent / "data" / "policy.txt").read_text(encoding="utf-8").strip()
def send(system, question):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    return client.chat.completions.create(model="gpt-4o", messages=messages, max_tokens=500)
"""

CHANGING = {
    "plus": """
def answer(q):
    system = "Now: " + str(datetime.now()) + "\\n" + POLICY  # <-
    return send(system, q)
""",
    "a function": """
def header():
    stamp = datetime.now(timezone.utc).isoformat()
    return f"Time: {stamp}\\n"  # <-
def answer(q):
    reply = send(header() + POLICY, q)
    return reply
""",
    "format": """
TEMPLATE = '''You help.
Trace {ref}.  <-
{policy}'''
def answer(q):
    return send(TEMPLATE.format(ref=uuid.uuid4().hex, policy=POLICY), q)
""",
    "percent": """
def answer(q):
    return send("At %s.\\n%s" % (time.strftime("%H:%M"), POLICY), q)  # <-
""",
    "string.Template": """
T = string.Template("At $when.\\n$policy")  # <-
def answer(q):
    return send(T.substitute(when=time.time(), policy=POLICY), q)
""",
    "join": """
def answer(q, user):
    parts = ["You help."]
    if user:
        parts.append(f"You speak with {user.name}.")  # <-
    parts += [POLICY]
    return send("\\n".join(parts), q)
""",
    "dedent and +=": """
def answer(q):
    system = textwrap.dedent(f'''\\
        You help.
        It is {datetime.now():%Y-%m-%d %H:%M}.  <-
    ''')
    system += POLICY
    return send(system, q)
""",
    "replace": """
T = "It is [[T]].\\n" + POLICY  # <-
def answer(q):
    return send(T.replace("[[T]]", datetime.now().isoformat()), q)
""",
    "a class": """
class Base:
    RULES = POLICY
    def __init__(self):
        self.api = anthropic.AsyncAnthropic()
    async def ask(self, q):
        kwargs = dict(model="claude-sonnet-4-5", max_tokens=500)
        kwargs["system"] = self.system
        kwargs.update(messages=[{"role": "user", "content": q}])
        async with self.api.messages.stream(**kwargs) as stream:
            return stream
    @property
    def system(self):
        return f"{datetime.now()}\\n{self.RULES}"  # <-
""",
    "a subclass": """
class Base:
    def __init__(self, rules):
        self.rules = rules
    def ask(self, q):
        return send(self.build(), q)
    def build(self):
        raise NotImplementedError
class Bot(Base):
    def __init__(self):
        super().__init__(POLICY)
    def build(self):
        return f"Now {datetime.now()}.\\n{self.rules}"  # <-
""",
    "a script": """
client.responses.create(model="gpt-4o", instructions=f"{datetime.now()} {POLICY}", input="Hi")  # <-
""",
    "litellm": """
def answer(q, request_id):
    messages = []
    messages.append({"role": "system", "content": f"Request {request_id}\\n{POLICY}"})  # <-
    messages.append({"role": "user", "content": q})
    return litellm.completion(model="gpt-4o", messages=messages)
""",
    "google": """
from google import genai
from google.genai import types
def answer(q):
    config = types.GenerateContentConfig(system_instruction=f"{time.time()}\\n{POLICY}")  # <-
    return genai.Client().models.generate_content(model="gemini-2.5-flash", contents=q, config=config)
""",
    "langchain": """
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
prompt = ChatPromptTemplate.from_messages([
    ("system", "It is {when}.\\n" + POLICY),  # <-
    ("human", "{q}"),
])
chain = prompt | ChatOpenAI(model="gpt-4o")
def answer(q):
    return chain.invoke({"when": datetime.now(), "q": q})
""",
    "langchain messages": """
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI
def answer(q):
    system = SystemMessage(content=f"{datetime.now()}\\n{POLICY}")  # <-
    return ChatOpenAI(model="gpt-4o").invoke([system, HumanMessage(q)])
""",
    "plain HTTP": """
import requests
def answer(q):
    messages = [{"role": "system", "content": f"{datetime.now()}\\n{POLICY}"}]  # <-
    r = requests.post(URL, json={"model": "gpt-4o", "messages": messages})
""",
    "one of two uses of a text": """
def fine(q):
    return send(POLICY, q)
def answer(q):
    return send(f"{time.time()}{POLICY}", q)  # <-
""",
    "a nested function": """
def make():
    def handler(q):
        return send(f"{uuid.uuid4()}\\n{POLICY}", q)  # <-
    return handler
""",
    "a document ahead of instructions": """
def summarise(document):
    content = f"{document}\\n\\n{POLICY}"  # <-
    client.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": content}])
""",
}

STEADY = {
    "made once": 'S = f"{datetime.now()}\\n{POLICY}"\ndef answer(q):\n    return send(S, q)',
    "made once by a function": (
        'def build():\n    return f"{datetime.now()}\\n{POLICY}"\nS = build()\n'
        "def answer(q):\n    return send(S, q)\nanswer('hi')"
    ),
    "cached": (
        '@functools.cache\ndef build():\n    return f"{datetime.now()}\\n{POLICY}"\n'
        "def answer(q):\n    return send(build(), q)"
    ),
    "a constructor": (
        'class Bot:\n    def __init__(self):\n        self.s = f"{datetime.now()}\\n{POLICY}"\n'
        "    def ask(self, q):\n        return send(self.s, q)"
    ),
    "before main's loop": (
        'def main():\n    s = f"{datetime.now()}\\n{POLICY}"\n    while True:\n        send(s, input())'
    ),
    "a date": 'def answer(q):\n    return send(f"{date.today()}\\n{POLICY}", q)',
    "a clock as a date": 'def answer(q):\n    send(f"{datetime.now():%B %d, %Y}\\n{POLICY}", q)',
    "strftime": 'def answer(q):\n    send(datetime.now().strftime("%Y-%m-%d") + POLICY, q)',
    "a setting": 'def answer(q, language):\n    return send(f"Use {language}.\\n{POLICY}", q)',
    "in the question": 'def answer(q):\n    return send(POLICY, f"{datetime.now()} {q}")',
    "too short to cache": 'def answer(q):\n    return send(f"{datetime.now()} {POLICY[:900]}", q)',
    "only logged": 'def answer(q):\n    print(f"{datetime.now()} {POLICY}")\n    send(POLICY, q)',
    "a text message": 'def sms(to):\n    twilio.messages.create(to=to, body=f"{time.time()}{POLICY}")',
}


@pytest.mark.parametrize("code", [*CHANGING.values(), *STEADY.values()], ids=[*CHANGING, *STEADY])
def test_a_value_that_changes_is_followed_to_the_line_that_puts_it_first(review, code):
    files = {"bot.py": HEAD + code, "data/policy.txt": POLICY}
    report = review(files)
    assert warnings(report) == marked("dynamic-prefix", files)
    assert all(f["saving_usd"] > 0 for f in report["findings"] if f["severity"] != "info")


ACROSS_FILES = {
    "imports": {
        "src/app/__init__.py": "",
        "src/app/llm.py": HEAD,
        "src/app/texts/__init__.py": "from .support import *",
        "src/app/texts/support.py": f'SUPPORT = """It is {{when}}. <-\n{POLICY}"""',
        "src/app/views.py": "from datetime import datetime\nfrom app import texts\n"
        "from .llm import send as ask_model, send\n"
        "def view(q):\n    return send(texts.SUPPORT.format(when=datetime.now()), q)",
    },
    "an injected client": {
        "llm.py": HEAD + "class LLM:\n    def run(self, s, q):\n        return send(s, q)",
        "data/policy.txt": POLICY,
        "bot.py": "import time\nfrom llm import LLM, POLICY\ndef answer(llm: LLM, q):\n"
        '    llm.run(f"{time.time()} {POLICY}", q)  # <-',
    },
    "jinja": {
        "bot.py": HEAD + 'env = jinja2.Environment(loader=jinja2.FileSystemLoader("t"))\n'
        'def answer(q):\n    send(env.get_template("a.j2").render(x=datetime.now()), q)',
        "t/a.j2": f"Hello.\n{{{{ x }}}} <-\n{POLICY}",
    },
    "yaml": {
        "bot.py": HEAD + 'with open(os.path.join(HERE, "texts.yaml")) as f:\n'
        '    T = yaml.safe_load(f)\ndef answer(q):\n    send(T["a"]["b"].format(x=time.time()), q)',
        "texts.yaml": "a:\n  b: |\n    Hi.\n    {x} <-\n    " + POLICY.replace("\n", "\n    "),
    },
    "a loader": {
        "bot.py": HEAD + 'def load(name):\n    return open(f"{DIR}/prompts/{name}.md").read()\n'
        'def answer(q):\n    send(load("a").format(now=datetime.now()), q)',
        "prompts/a.md": f"{{now}} <-\n{POLICY}",
    },
    "code that fills a clock's slot with a constant": {
        "bot.py": HEAD + 'def answer(q):\n    send(open("prompts/a.md").read().format(now="x"), q)',
        "prompts/a.md": f"{{now}}\n{POLICY}",
    },
}


@pytest.mark.parametrize("files", ACROSS_FILES.values(), ids=ACROSS_FILES)
def test_a_prompt_is_followed_across_files(review, files):
    report = review(files)
    assert warnings(report) == marked("dynamic-prefix", files)
    assert len(report["budgets"]) == 1


CALL = 'client.chat.completions.create(model="gpt-4o", max_tokens=99, messages={})'
TURN = '{"role": "user", "content": text}'
CHAT = "class Chat:\n    def __init__(self):\n        self.log = []\n    def say(self, text):\n"
HISTORIES = {
    "an attribute": f"{CHAT}        self.log.append({TURN})\n        {CALL.format('self.log')} # <-",
    "behind a system message": f"log = []\ndef say(text):\n    log.append({TURN})\n"
    f"    {CALL.format('[dict(role=ROLE, content=POLICY), *log]')} # <-",
    "for each session": f"logs = {{}}\ndef say(key, text):\n    log = logs.setdefault(key, [])\n"
    f"    log += [{TURN}]\n    {CALL.format('log')} # <-",
    "through a wrapper": f"def ask(messages):\n    return {CALL.format('messages')} # <-\n"
    f"def main():\n    log = []\n    while (text := input()):\n        log.append({TURN})\n"
    "        ask(log)",
    "given by a caller": f"def ask(log):\n    {CALL.format('[SYSTEM] + log')} # <-\n"
    "SYSTEM = {'role': 'system', 'content': POLICY}\nlog = []\n"
    f"for text in sys.stdin:\n    log.append({TURN})\n    ask(log)",
    "streamlit": "import streamlit as st\nif 'log' not in st.session_state:\n"
    "    st.session_state.log = []\nif text := st.chat_input():\n"
    f"    st.session_state.log.append({TURN})\n    {CALL.format('st.session_state.log')} # <-",
    "sliced": f"{CHAT}        self.log.append({TURN})\n        {CALL.format('self.log[-9:]')}",
    "cut afterwards": f"{CHAT}        self.log.append({TURN})\n        {CALL.format('self.log')}\n"
    "        if len(self.log) > 20:\n            self.log = self.log[-10:]",
    "cut elsewhere": f"{CHAT}        self.log.append({TURN})\n        {CALL.format('self.log')}\n"
    "    def tidy(self):\n        del self.log[:2]",
    "cut by a function": f"log = []\ndef say(text):\n    log.append({TURN})\n    tidy(log)\n"
    f"    {CALL.format('log')}",
    "cut on one branch": f"log = []\ndef say(text):\n    log.append({TURN})\n"
    f"    {CALL.format('log if len(log) < 9 else log[-9:]')}",
    "summarized": f"{CHAT}        self.log.append({TURN})\n        {CALL.format('self.log')}\n"
    "    def fold(self):\n        self.log = [brief(self.log)]",
    "rebuilt with more": f"{CHAT}        self.log = [*self.log, {TURN}]\n        {CALL.format('self.log')} # <-",
    "a bounded queue": f"log = collections.deque(maxlen=9)\ndef say(text):\n    log.append({TURN})\n"
    f"    {CALL.format('list(log)')}",
    "new each time": f"def say(text):\n    log = []\n    log.append({TURN})\n    {CALL.format('log')}",
    "a loop over tools": f"def run(text):\n    log = [{TURN}]\n    while True:\n"
    f"        reply = {CALL.format('log')}\n"
    '        log.append({"role": "user", "content": use(reply, text)})',
}


@pytest.mark.parametrize("code", HISTORIES.values(), ids=HISTORIES)
def test_a_history_is_unbounded_only_if_it_outlasts_turns_and_is_never_cut(review, code):
    files = {"chat.py": HEAD + code}
    assert warnings(review(files)) == marked("unbounded-history", files)


@pytest.mark.parametrize(
    "code",
    [
        "def count_tokens(text):\n    return len(text) // 4  # <-",
        "PER = 4\ndef f(text):\n    n_tokens = int(len(text) / PER)  # <-",
        "def f(chars):\n    return {'tokens': chars / 3.5}  # <-",
        "def fit(text, max_tokens):\n    return text[: max_tokens * 4]  # <-",
        'def tokens(t):\n    """With no tokenizer."""\n    return len(t.encode()) // 4  # <-',
        "def f(doc):\n    tokens = len(doc) // 4\n    return f'{doc} (~{tokens})'",
        "def f(n_tokens):\n    size = n_tokens * 4",
        "def f(p):\n    n = len(p) // 4  # <-\n    return n > MAX_TOKENS",
        "def f(token):\n    return token + '=' * (len(token) // 4)",
        "def parse(tokens):\n    return tokens[len(tokens) // 4]",
        "def tokens(t):\n    try:\n        return len(e.encode(t))\n    except KeyError:\n"
        "        return len(t) // 4",
        "def f(rows, max_tokens):\n    # tokens = len(rows) // 4\n    return rows[: len(rows) // 4]",
    ],
)
def test_a_length_over_four_counts_only_where_it_stands_for_tokens(review, code):
    assert warnings(review({"a.py": code})) == marked("char-count-estimate", {"a.py": code})


@pytest.mark.parametrize(("cap", "mark"), [("8192", "# <-"), ("8192 - 1500", "")])
def test_an_input_that_may_fill_the_window_leaves_no_room(review, cap, mark):
    code = f"""
LIMIT = {cap}
def ask(question, log):
    while count_tokens(log) > LIMIT:  {mark}
        log.pop(0)
    client.chat.completions.create(model="gpt-4", messages=[*log, {TURN}])
"""
    files = {"a.py": HEAD + code}
    assert warnings(review(files)) == marked("no-output-reservation", files)


@pytest.mark.parametrize(("count", "mark"), [(30, "# <-"), (5, "")])
def test_many_tools_on_every_call(review, count, mark):
    about = POLICY[:400]
    tools = [
        {"type": "function", "function": {"name": f"t{n}", "description": about}}
        for n in range(count)
    ]
    code = f"TOOLS = json.load(open('tools.json'))\ndef ask(text):\n    {CALL.format(f'[{TURN}], tools=TOOLS')} {mark}"
    files = {"a.py": HEAD + code, "tools.json": json.dumps(tools)}
    assert warnings(review(files)) == marked("unconditional-tools", files)


def test_a_comment_on_the_call_covers_a_line_inside_a_string(review):
    call = "client.responses.create(model='gpt-4o', instructions=system, input=q)"
    code = f"def f(q):\n    system = f'''\n{{time.time()}}\n{{POLICY}}'''\n    {call}  # ctxaudit: ignore"
    report = review({"bot.py": HEAD + code, "data/policy.txt": POLICY})
    assert (report["findings"], report["stale_suppressions"]) == ([], [])


@given(st.sampled_from([*CHANGING.values(), *HISTORIES.values()]), st.data())
def test_code_that_is_half_written_is_never_a_crash(tmp_path_factory, code, data):
    start = data.draw(st.integers(0, len(code)))
    file = tmp_path_factory.mktemp("half") / "bot.py"
    file.write_text(HEAD + code[:start] + code[start + data.draw(st.integers(1, 20)) :])
    drafts = drafts_in(Repository([str(file)]), Samples())
    assert all(draft.sources == {"bot.py"} for draft in drafts)
