"""What tells assembly that two records are one call."""

import re

# The identity of a batch file's line is one of these, then its custom id.
BATCH_REQUEST = "batch request "
BATCH_RESULT = "batch result "
# A call as one of the two files of an agent's task shows it.
TASK_HISTORY = "task history"
TASK_USAGE = "task usage"
HALVES = BATCH_REQUEST, BATCH_RESULT, TASK_HISTORY, TASK_USAGE

# A provider's id holds a long random run. Scrubbers and mocks write "msg_123" or "resp_XXXX".
_LONG_RUN = re.compile(r"[^\W_]{8,}")
_NOT_RANDOM = re.compile(r"[a-z]+|[A-Z]+|(?:abc)?0?123456\w*")
_FEWEST_DISTINCT_CHARACTERS = 6


def is_placeholder(reply_id: str) -> bool:
    return not any(
        len(set(run)) >= _FEWEST_DISTINCT_CHARACTERS and not _NOT_RANDOM.fullmatch(run)
        for run in _LONG_RUN.findall(reply_id)
    )
