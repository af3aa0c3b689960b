"""Changes to calls. A finding's saving, a what-if and a fix are all made of these.

To add one, write a function from calls to calls, and declare it in changes.yaml.
"""

from ctxaudit.changes.change import CHANGES, Account, Change, Remedy
from ctxaudit.changes.editor import Editor

__all__ = ["CHANGES", "Account", "Change", "Editor", "Remedy"]
