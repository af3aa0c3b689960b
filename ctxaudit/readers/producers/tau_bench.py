"""tau-bench results: the agent's side of each conversation, with no usage, tools or times."""

from ctxaudit.apis.fields import dumps
from ctxaudit.readers.interface import Json, Producer, Transcript
from ctxaudit.readers.producers.shared.conversation import Conversation
from ctxaudit.trace import digest


class _Trial(Transcript):
    def __init__(self, trial: Json) -> None:
        super().__init__(trial)
        run = f"{digest(dumps(trial['traj'])):016x}"[:6]  # other files number their tasks alike
        self._chat = Conversation(
            session=f"{trial['task_id']}/{trial.get('trial', 0)}/{run}",
            model_in_path=True,
            fields={key: trial.get(key) for key in ("task_id", "trial", "reward")},
        )

    def add(self, line: int, message: Json) -> None:
        if message["role"] == "assistant":
            self.records.append(self._chat.call(line, message, None))
        else:
            self._chat.hear(message)


def recognises(value: Json) -> bool:
    return "traj" in value and "task_id" in value


PRODUCER = Producer("tau-bench", recognises, _Trial, lambda trial: trial["traj"])
