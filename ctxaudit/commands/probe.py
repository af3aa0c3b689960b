"""ctxaudit probe"""

from typing import Annotated

from typer import Context, Option, Typer

from ctxaudit.commands import options, sending
from ctxaudit.errors import UsageError

app = Typer(help="Measure a model on your own prompts.", no_args_is_help=True)

Lengths = Annotated[
    list[str] | None,
    Option("--lengths", metavar="N,N...", help="In tokens. Default: doubling from 1,000."),
]
Depths = Annotated[
    list[str] | None,
    Option("--depths", metavar="N,N...", help="In percent. Default: 0,25,50,75,100."),
]
Repeats = Annotated[
    int, Option("--repeats", min=1, max=100, metavar="N", help="Needles of each kind in a cell.")
]


@app.command()
@options.takes(sending.SAVE, sending.SENDING)
def position(
    context: Context,
    paths: options.Paths,
    endpoint: sending.EndpointUrl,
    sample: sending.Sample = 50,
) -> None:
    """Move the answering chunk from first to last."""
    from ctxaudit.experiments.probes.position import position
    from ctxaudit.experiments.saving import saved_curves
    from ctxaudit.reports.experiments.probes import position_findings

    sending.conduct(context, position, lambda _, curve: position_findings(curve), saved_curves)


@app.command()
@options.takes(sending.SENDING)
def order(
    context: Context,
    paths: options.Paths,
    endpoint: sending.EndpointUrl,
    sample: sending.Sample = 50,
) -> None:
    """Send the chunks best first, best at both ends, by date and at random."""
    from ctxaudit.experiments.probes.order import order
    from ctxaudit.reports.experiments.probes import order_findings

    sending.conduct(context, order, lambda _, scores: order_findings(scores))


@app.command()
@options.takes(sending.SAVE, sending.SENDING)
def needle(
    context: Context,
    paths: options.Paths,
    endpoint: sending.EndpointUrl,
    lengths: Lengths = None,
    depths: Depths = None,
    repeats: Repeats = 2,
) -> None:
    """Hide facts in ever longer texts, to find the length that the model can really use."""
    from ctxaudit.experiments.probes.needle import needle_grid
    from ctxaudit.experiments.saving import saved_length
    from ctxaudit.reports.experiments.probes import needle_findings

    sizes = _numbers("--lengths", lengths, range(100, 10**7 + 1))
    shares = [depth / 100 for depth in _numbers("--depths", depths, range(101))]
    sending.conduct(
        context,
        lambda lab: needle_grid(lab, sizes, shares, repeats),
        lambda _, grid: needle_findings(grid),
        saved_length,
    )


@app.command()
@options.takes(sending.SENDING)
def citations(
    context: Context,
    paths: options.Paths,
    endpoint: sending.EndpointUrl,
    sample: sending.Sample = 50,
    judge_model: sending.JudgeModel = None,
) -> None:
    """Have a model judge whether the sources bear out the replies' citations."""
    from ctxaudit.experiments.probes.citations import citations
    from ctxaudit.reports.experiments.probes import citation_findings

    sending.conduct(
        context,
        lambda lab: citations(lab, judge_model),
        lambda lab, review: citation_findings(review, lab.log.catalog.settings.excerpts),
    )


def _numbers(flag: str, values: list[str] | None, allowed: range) -> list[int]:
    typed = options.names(values)
    if not all(each.isdecimal() and len(each) < 10 and int(each) in allowed for each in typed):
        bounds = f"from {allowed[0]} to {allowed[-1]}"
        raise UsageError(f"{flag} takes whole numbers {bounds}, parted by commas.")
    return list(map(int, typed))
