"""Time dota-map-plugin beside its peers, and check that the answers agree.

Example: python -m tools.benchmark path/to/real-data --only scoring merging
"""

from __future__ import annotations

import argparse
import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

from .timing import Figure, Race

PARTS = ['scoring', 'in_runner', 'merging', 'overlap', 'tiles', 'commands', 'scale']
HEADINGS = {
    Race: ['job', 'ours, ms', 'peer', 'peer, ms', 'ratio', 'target'],
    Figure: ['measurement', 'value', 'target'],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    folder = os.environ.get('DOTA_MAP_REAL_DATA')
    parser.add_argument('real_data', nargs='?', default=folder, help='see docs/architecture.md')
    parser.add_argument('--only', nargs='+', choices=PARTS, default=PARTS)
    args = parser.parse_args()
    if not args.real_data or not Path(args.real_data, 'data/val458').is_dir():
        parser.error('name the folder of real data, which holds data/val458')

    # An install has its bytecode, ours and the peers' alike.
    os.environ.pop('PYTHONDONTWRITEBYTECODE', None)
    os.environ.update(PYTHONWARNINGS='ignore', RUST_BACKTRACE='0')
    rows = []
    for part in args.only:
        jobs = importlib.import_module(f'{__package__}.{part}')
        with tempfile.TemporaryDirectory() as scratch:
            for row in jobs.run(Path(args.real_data, 'data').resolve(), Path(scratch)):
                print(' | '.join(row.cells()), file=sys.stderr)
                rows.append(row)

    from dota_map_plugin.compute import thread_count

    print(f'{platform.machine()}, {thread_count()} threads, Python {platform.python_version()}')
    for kind, heading in HEADINGS.items():
        table = [heading, ['---'] * len(heading), *(r.cells() for r in rows if type(r) is kind)]
        print('', *(f'| {" | ".join(cells)} |' for cells in table), sep='\n')


if __name__ == '__main__':  # MMRotate's pool imports this module in each of its processes.
    main()
