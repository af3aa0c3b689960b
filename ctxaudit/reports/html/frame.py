"""What every HTML page has: templates that escape each value, and a head that allows no script."""

from base64 import b64encode
from hashlib import sha256

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def page_environment(package: str, *sheets: str) -> Environment:
    """For a package's templates and further style sheets. `head.html` takes a `title`."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader(__package__)])
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    css = "".join(loader.get_source(environment, name)[0] for name in ("page.css", *sheets))
    css_hash = b64encode(sha256(css.encode()).digest()).decode()
    environment.globals |= {"css": css, "css_hash": css_hash}
    return environment
