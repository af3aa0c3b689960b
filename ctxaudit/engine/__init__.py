"""Makes remedies on a log, and gives the changed calls, their bill and their risk.

A finding's saving, the total, `whatif`, `fix` and `verify` are all views of `evaluate`.
"""

from ctxaudit.engine.evaluate import evaluate
from ctxaudit.engine.evaluation import Evaluation
from ctxaudit.engine.pricer import Pricer, joint_saving
from ctxaudit.engine.variant import Edit, Variant, edit

__all__ = ["Edit", "Evaluation", "Pricer", "Variant", "edit", "evaluate", "joint_saving"]
