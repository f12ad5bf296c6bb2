import painted
import pytest
from real_detector import stock_run  # noqa: F401


@pytest.fixture
def painted_data(tmp_path, monkeypatch):
    """scenes/ and their tiles/, in the current folder."""
    monkeypatch.chdir(tmp_path)
    painted.write_scenes('scenes')
    painted.write_tiles('scenes', 'tiles')
    return tmp_path
