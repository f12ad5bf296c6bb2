"""Test a trained detector.

Example: python tools/test.py configs/tta.py epoch_24.pth --show-dir drawn
"""

from __future__ import annotations

import argparse

from launch import build_runner, common_parser, existing, load_config, run
from mmengine.config import Config
from mmengine.evaluator import DumpResults

from dota_map_plugin.errors import DotaMapError


def parse_args() -> argparse.Namespace:
    parser = common_parser(__doc__)
    parser.add_argument('checkpoint', help='the trained weights')
    parser.add_argument('--out', metavar='FILE.pkl', help='also pickle the raw predictions')
    parser.add_argument('--show', action='store_true', help='draw the detections in a window')
    parser.add_argument(
        '--show-dir', help="draw the detections into this folder, under the log's folder"
    )
    parser.add_argument(
        '--wait-time', type=float, default=2, help='seconds that --show stays on a picture'
    )
    return parser.parse_args()


def draw_detections(cfg: Config, args: argparse.Namespace) -> None:
    hooks = dict(cfg.get('default_hooks') or {})
    hook = hooks.get('visualization') or dict(type='mmdet.DetVisualizationHook')
    hook.update(draw=True, show=args.show, wait_time=args.wait_time)
    if args.show_dir:
        hook['test_out_dir'] = args.show_dir
    cfg.default_hooks = dict(hooks, visualization=hook)
    if not cfg.get('visualizer'):  # MMEngine's default one draws nothing.
        rotated = cfg.get('default_scope') == 'mmrotate'
        cfg.visualizer = dict(type='RotLocalVisualizer' if rotated else 'mmdet.DetLocalVisualizer')


def main() -> None:
    args = parse_args()
    if args.out and not args.out.endswith(('.pkl', '.pickle')):
        raise DotaMapError(f'--out writes a pickle, so {args.out} must end in .pkl or .pickle.')
    cfg = load_config(args)
    cfg.load_from = existing('checkpoint', args.checkpoint)
    cfg.resume = False
    if args.show or args.show_dir:
        draw_detections(cfg, args)
    runner = build_runner(cfg)
    if args.out:
        runner.test_evaluator.metrics.append(DumpResults(out_file_path=args.out))
    runner.test()


if __name__ == '__main__':
    run(main)
