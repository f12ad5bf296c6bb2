import pytest
from PIL import Image


@pytest.fixture
def put(tmp_path):
    """Write a file under the test's folder: text, bytes, or a blank image of (width, height)."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, tuple):
            Image.new('RGB', content).save(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
