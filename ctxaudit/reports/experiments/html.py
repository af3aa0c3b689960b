"""A document as one HTML file, with no script and nothing fetched."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from ctxaudit.reports.experiments.document import Writeup, tone_of


def page(document: Writeup) -> str:
    sheets = ("ctxaudit.reports.html", "page.css"), (__package__, "experiment.css")
    css = "".join(
        files(home).joinpath("templates", name).read_text("utf-8") for home, name in sheets
    )
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"tone_of": tone_of, "kind_of": lambda each: type(each).__name__}
    css_hash = b64encode(sha256(css.encode()).digest()).decode()
    return environment.get_template("experiment.html").render(
        document=document, css=css, css_hash=css_hash
    )
