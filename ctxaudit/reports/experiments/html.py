"""A document as one HTML file, with no script and nothing fetched."""

from ctxaudit.reports.experiments.document import Writeup, tone_of
from ctxaudit.reports.html.frame import page_environment


def page(document: Writeup) -> str:
    environment = page_environment(__package__, "experiment.css")
    environment.globals |= {"tone_of": tone_of, "kind_of": lambda each: type(each).__name__}
    template = environment.get_template("experiment.html")
    return template.render(document=document, title=document.title)
