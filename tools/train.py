"""Train a detector.

Example: python tools/train.py configs/oriented_rcnn.py --resume
"""

from __future__ import annotations

import argparse

from launch import build_runner, common_parser, existing, load_config, run
from mmengine.config import Config
from mmengine.device import get_device
from mmengine.runner import find_latest_checkpoint

from dota_map_plugin.errors import DotaMapError


def parse_args() -> argparse.Namespace:
    parser = common_parser(__doc__)
    parser.add_argument('--amp', action='store_true', help='train in mixed precision')
    parser.add_argument(
        '--auto-scale-lr', action='store_true', help='scale the learning rate to the batch size'
    )
    parser.add_argument(
        '--resume',
        nargs='?',
        const='auto',
        metavar='CHECKPOINT',
        help='carry on from this checkpoint, or from the last one in the work folder',
    )
    return parser.parse_args()


def use_mixed_precision(cfg: Config) -> None:
    wrapper = cfg.optim_wrapper.get('type', 'OptimWrapper')
    if wrapper not in ('OptimWrapper', 'AmpOptimWrapper'):
        raise DotaMapError(f"--amp would replace the config's {wrapper}. Leave it out.")
    if get_device() in ('cpu', 'mps'):
        raise DotaMapError('--amp needs a CUDA GPU, and torch finds none. Leave it out.')
    cfg.optim_wrapper.type = 'AmpOptimWrapper'


def scale_learning_rate(cfg: Config) -> None:
    if 'base_batch_size' not in (cfg.get('auto_scale_lr') or {}):
        raise DotaMapError(
            '--auto-scale-lr needs the batch size that the learning rate was chosen for. '
            'Add it: --cfg-options auto_scale_lr.base_batch_size=N'
        )
    cfg.auto_scale_lr.enable = True


def resume(cfg: Config, checkpoint: str) -> None:
    found = find_latest_checkpoint(cfg.work_dir) if checkpoint == 'auto' else checkpoint
    if found:  # Otherwise this is the first run, and the config's `load_from` still counts.
        cfg.load_from = existing('checkpoint', found)
        cfg.resume = True


def main() -> None:
    args = parse_args()
    cfg = load_config(args)
    if args.amp:
        use_mixed_precision(cfg)
    if args.auto_scale_lr:
        scale_learning_rate(cfg)
    if args.resume:
        resume(cfg, args.resume)
    build_runner(cfg).train()


if __name__ == '__main__':
    run(main)
