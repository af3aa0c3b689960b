"""Changes to calls. A finding's saving, a what-if and a fix are all made of these.

To add one, write a function from calls to calls, and declare it in changes.yaml.
"""

from ctxaudit.changes.change import CHANGES, AppliedRemedy, Change, Remedy
from ctxaudit.changes.editor import Editor

__all__ = ["CHANGES", "AppliedRemedy", "Change", "Editor", "Remedy"]
