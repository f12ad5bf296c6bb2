"""Draw scenes, train a tiny detector on them, and score it. Run from the project's root."""

from __future__ import annotations

import itertools
import os
import shlex
import subprocess
import sys
from pathlib import Path

from rich.progress import track

from tools.demo.scenes import write_scene

HOME = Path('work_dirs/demo')
CONFIG = 'configs/demo.py'
SEEDS = {'train': range(20), 'val': range(100, 104)}
SETTINGS = {
    'PYTHONUNBUFFERED': '1',
    'PYTHONWARNINGS': 'ignore',  # The stack's deprecation warnings would bury the progress.
    'OMP_NUM_THREADS': '1',  # So small a model gains little from more, and stalls on a busy CPU.
}


def run_tool(*args, show_from: str) -> None:
    """Run a tool, and leave MMEngine's long preamble to the log file."""
    words = [str(arg) for arg in args]
    print(f'$ python {shlex.join(words)}', flush=True)
    with subprocess.Popen(
        [sys.executable, *words], stdout=subprocess.PIPE, text=True, env={**SETTINGS, **os.environ}
    ) as tool:
        for line in itertools.dropwhile(lambda line: show_from not in line, tool.stdout):
            print(line, end='', flush=True)
    if tool.returncode:
        sys.exit(tool.returncode)


def main() -> None:
    print(f'==> 1/3 Drawing scenes in {HOME / "data"}', flush=True)
    for split, seeds in SEEDS.items():
        for seed in track(seeds, description=f'{split:5}'):
            write_scene(HOME / 'data' / split, seed)

    print('==> 2/3 Training, on tiles cut from the scenes as it goes')
    run_tool('tools/train.py', CONFIG, '--work-dir', HOME / 'train', show_from='Checkpoints will')

    print('==> 3/3 Testing on whole scenes')
    checkpoint = os.path.relpath((HOME / 'train/last_checkpoint').read_text())
    run_tool(
        'tools/test.py',
        CONFIG,
        checkpoint,
        '--work-dir',
        HOME / 'test',
        show_from='Load checkpoint',
    )

    # MMEngine names each run's folder by the time, so the last gets a name that stays.
    last_run = max(HOME.glob('test/*/result.json'), key=os.path.getmtime).parent
    link = HOME / 'result'
    link.unlink(missing_ok=True)
    link.symlink_to(last_run.relative_to(HOME))
    print('==> Done. Score the saved detections again, without the model:')
    command = os.path.relpath(Path(sys.executable).with_name('dota-map'))
    print(f'{command} eval {HOME}/data/val/labelTxt {link}/detections.npz')
    print(f'The report: {link}/report.html')


if __name__ == '__main__':
    main()
