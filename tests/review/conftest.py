import pytest


@pytest.fixture
def plant(tmp_path):
    """Writes files into the working folder."""

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else content.encode()
            (tmp_path / name).write_bytes(data)

    return write


@pytest.fixture
def review(cli, plant):
    def run(files, *flags):
        plant(files)
        done = cli("review", "--format", "json", *flags)
        assert done.status in (0, 1), done.err
        return done.json

    return run
