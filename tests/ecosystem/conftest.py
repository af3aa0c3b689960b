import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.provider import Provider, answer

EXAMPLES = Path(__file__).parents[2] / "examples"


def without_usage(seen):
    """The mock's usage is made up and knows no cache, so the scan is left to count."""
    reply = answer(seen)
    del reply.body["usage"]
    return reply


class Project:
    """A copy of examples/ci, and a shell in it whose SDKs reach only a mock provider."""

    def __init__(self, folder, provider):
        self.folder = folder
        path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
        self.environment = provider.environment() | {"PATH": path}

    def run(self, script, **variables):
        return subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=self.folder,
            env=self.environment | variables,
            capture_output=True,
            encoding="utf-8",
        )

    def add_a_clock(self):
        bot = self.folder / "bot.py"
        code = bot.read_text().replace("import Path", "import Path\nfrom datetime import datetime")
        bot.write_text(code.replace(": PROMPT}", ': f"Now: {datetime.now()}\\n{PROMPT}"}'))


@pytest.fixture
def project(tmp_path):
    for folder in ("ci", "demo/source"):
        shutil.copytree(EXAMPLES / folder, tmp_path / folder)
    with Provider() as provider:
        provider.answer = without_usage
        yield Project(tmp_path / "ci", provider)
