"""An old `--out` pickle is scored by MMEngine's offline evaluation, as docs/formats.md shows."""

import re
from pathlib import Path

import pytest

torch = pytest.importorskip('torch')

PAGE = Path(__file__).parents[2] / 'docs/formats.md'


def test_the_documented_script_scores_a_dumped_run(tmp_path, monkeypatch):
    from mmdet.evaluation import DumpDetResults
    from mmdet.structures import DetDataSample
    from mmengine.evaluator import Evaluator
    from mmengine.structures import InstanceData

    monkeypatch.chdir(tmp_path)
    Path('data/DOTA/val/labelTxt').mkdir(parents=True)
    Path('data/DOTA/val/labelTxt/P1.txt').write_text(
        '880 40 920 40 920 60 880 60 ship 0\n0 0 20 0 20 10 0 10 ship 0\n'
    )
    # Hit, false, hit; the first ship is seen in both tiles.
    tiles = {
        'P1__1024__0___0': ([[900, 50, 40, 20, 0], [10, 5, 20, 10, 0]], [0.9, 0.5]),
        'P1__1024__824___0': ([[76, 50, 40, 20, 0], [500, 500, 40, 20, 0]], [0.8, 0.7]),
    }
    samples = [
        DetDataSample(
            metainfo={'img_path': f'split/images/{name}.png', 'img_id': name},
            pred_instances=InstanceData(
                bboxes=torch.tensor(boxes, dtype=torch.float32),
                scores=torch.tensor(scores),
                labels=torch.tensor([6, 6]),
            ),
        )
        for name, (boxes, scores) in tiles.items()
    ]
    Evaluator(DumpDetResults('results.pkl')).offline_evaluate(samples)

    scripts = re.findall(r'```python\n(.*?)```', PAGE.read_text('utf-8'), re.DOTALL)
    names = {}
    exec(next(script for script in scripts if 'offline_evaluate' in script), names)
    assert names['scores']['dota/mAP'] == pytest.approx(28 / 33)
