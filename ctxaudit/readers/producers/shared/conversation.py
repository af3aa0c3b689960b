"""An agent's log holds one growing history. A call's prompt is what precedes its reply."""

from typing import Any

from msgspec.structs import replace

from ctxaudit.readers.interface import Gap, Json, MessageThread, Record, Usage
from ctxaudit.readers.producers.shared.messages import chat_messages, chat_tools
from ctxaudit.readers.producers.shared.observed import completion
from ctxaudit.readers.values import epoch_seconds

_NEVER_SHOWN = frozenset({Gap.MARKERS, Gap.LIMIT, Gap.OPTIONS, Gap.EXACT_TEXT})


class Conversation:
    """Takes messages in any shape that `chat_messages` knows."""

    def __init__(self, tools: Any = None, **about: Any) -> None:
        self.about = Record(None, api="openai-chat", **about)  # what its calls have in common
        self.tools = chat_tools(tools)
        self.system: list[Json] = []
        self.thread: MessageThread | None = None
        self._time: float | None = None  # of the latest message, at which the next call starts
        self._after_unlogged = False

    def hear(self, message: Any, time: Any = None) -> None:
        self._time = epoch_seconds(time) or self._time
        for said in chat_messages(message):
            if said["role"] == "system" and self.thread is None:
                self.system = [*self.system, said]
            else:
                self.thread = MessageThread(self.thread, said)

    def hear_result(self, content: Any, call_id: Any = None, time: Any = None) -> None:
        self.hear({"type": "tool_result", "id": call_id, "content": content}, time)

    def hear_named_result(self, tool: str, content: Any) -> None:
        """Of a tool that was called in the reply's text, so that no call names it."""
        for said in chat_messages({"type": "tool_result", "content": content}):
            self.thread = MessageThread(self.thread, said | {"name": tool})

    def restart(self, *kept: Any, unlogged: bool = False) -> None:
        """After a compaction. `unlogged` is for one whose own call the log leaves out."""
        self.thread, self._after_unlogged = None, unlogged
        self.hear(list(kept))

    def call(self, line: int, reply: Json | None, usage: Usage | None, **more: Any) -> Record:
        """The call that gave this reply, which then joins the history."""
        thread = self.thread
        request = (
            {"messages": [*self.system, thread.message], "tools": self.tools} if thread else None
        )
        hidden = {Gap.SYSTEM: not self.system, Gap.TOOLS: not self.tools}
        said = reply and reply | {"role": "assistant"}
        record = replace(
            self.about,
            request=request,
            response=completion(said),
            line=line,
            thread=thread and thread.parent,
            time=self._time,
            usage=usage,
            gaps=self.about.gaps | _NEVER_SHOWN | {gap for gap in hidden if hidden[gap]},
            after_unlogged=self._after_unlogged,
        )
        self._after_unlogged = False
        self.hear(said)
        return replace(record, **{key: value for key, value in more.items() if value})
