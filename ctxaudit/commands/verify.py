"""ctxaudit verify"""

from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Context, Option

from ctxaudit.commands import changes, options, sending

if TYPE_CHECKING:
    from ctxaudit.experiments.lab import Lab
    from ctxaudit.experiments.verify import Verification


def _points(value: float) -> float:
    if not 0.5 <= value <= 50:
        raise BadParameter("give points, from 0.5 to 50: 5 allows 90% right to become 85%.")
    return value


Margin = Annotated[
    float,
    Option("--margin", metavar="POINTS", callback=_points, help="The loss that you would accept."),
]
GraderName = Annotated[
    str,
    Option(
        "--grader",
        metavar="NAME",
        help="auto, expected, agreement, tool, json, judge or FILE.py:FUNCTION.",
    ),
]
Together = Annotated[bool, Option("--together", help="Make all the changes at once, as one arm.")]
Best = Annotated[bool, Option("--best", help="Search for the cheapest plan that is safe.")]


@options.takes(
    changes.CHANGES, changes.FIX, sending.SAVE, sending.SENDING, options.RULES, options.VOLUME
)
def verify(
    context: Context,
    paths: options.Paths,
    endpoint: sending.EndpointUrl,
    sample: sending.Sample = 200,
    margin: Margin = 5,
    grader: GraderName = "auto",
    judge_model: sending.JudgeModel = None,
    together: Together = False,
    best: Best = False,
) -> None:
    """Send calls as they were and as changed, and measure what happens to the answers."""
    from ctxaudit.experiments import arms
    from ctxaudit.experiments import verify as verifying
    from ctxaudit.experiments.grading.choice import grader_for
    from ctxaudit.experiments.saving import saved_verdicts
    from ctxaudit.fixing import plan_fix
    from ctxaudit.reports.experiments.verify import verify_findings

    values = {flag: context.params[flag] or () for flag in arms.ARM_FLAGS}
    shared = changes.chosen(context, without=arms.ARM_FLAGS)

    def experiment(lab: "Lab") -> "Verification":
        fix = plan_fix(lab.log, lab.requests, unsafe=shared.unsafe) if shared.fix else None
        fixes, catalog = fix.evaluation.variant.edits if fix else (), lab.log.catalog
        named = arms.arms_of(shared, values, catalog, fixes, together=together)
        search = verifying.best if best else verifying.verify
        chosen = grader_for(grader, lab, judge_model)
        return search(lab, chosen, named or arms.candidates(shared, catalog), margin / 100)

    sending.conduct(context, experiment, verify_findings, saved_verdicts)
