import pickle

import numpy as np
import pytest
import torch
from mmengine.logging import HistoryBuffer
from mmengine.runner.checkpoint import CheckpointLoader

from dota_map_plugin.engine.checkpoints import allow_checkpoint_types

needs_check = pytest.mark.skipif(
    torch.__version__ < '2.6', reason='torch checks what it loads from 2.6'
)


def saved_and_loaded(content, folder, edit=bytes):
    path = folder / 'checkpoint.pth'
    torch.save(content, path, _use_new_zipfile_serialization=False)
    path.write_bytes(edit(path.read_bytes()))
    allow_checkpoint_types()
    return CheckpointLoader.load_checkpoint(str(path))


@pytest.mark.parametrize('core', [b'numpy.core.', pytest.param(b'numpy._core.', marks=needs_check)])
def test_history_and_scores_load_from_either_numpy(tmp_path, core):
    content = dict(
        loss=HistoryBuffer([1.0, 3.0], [1, 1]),
        empty=HistoryBuffer(),
        scores=[np.float64(0.5), np.float32(0.25), np.int64(3)],
    )
    loaded = saved_and_loaded(
        content,
        tmp_path,
        lambda data: data.replace(b'._core.', b'.core.').replace(b'numpy.core.', core),
    )
    assert loaded['loss'].statistics('mean') == 2
    assert loaded['scores'] == [0.5, 0.25, 3]


class Attribute:
    """Pickles as a call of getattr."""

    def __init__(self, *args):
        self.args = args

    def __reduce__(self):
        return getattr, self.args


@needs_check
@pytest.mark.parametrize(
    'content', [Attribute(HistoryBuffer, 'update'), Attribute(np.ndarray, 'min'), Attribute]
)
def test_anything_else_is_still_refused(tmp_path, content):
    with pytest.raises(pickle.UnpicklingError):
        saved_and_loaded(content, tmp_path)
