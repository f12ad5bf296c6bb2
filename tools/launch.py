"""What train.py and test.py share: the common arguments, the runner, and error messages."""

from __future__ import annotations

import argparse
import gc
import importlib
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Callable

import torch
from mmengine.config import Config, DictAction
from mmengine.device import get_device
from mmengine.registry import RUNNERS
from mmengine.runner import Runner
from mmengine.utils import import_modules_from_strings

from dota_map_plugin.engine.checkpoints import allow_checkpoint_types
from dota_map_plugin.errors import DotaMapError


def common_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument('config', help='an MMRotate or MMDetection config file')
    parser.add_argument('--work-dir', help='where all output goes (default: work_dirs/CONFIG)')
    parser.add_argument(
        '--cfg-options',
        nargs='+',
        action=DictAction,
        metavar='KEY=VALUE',
        help='changes to the config, such as train_cfg.max_epochs=12 test_cfg.scales="[0.5,1]"',
    )
    parser.add_argument(
        '--launcher',
        choices=['none', 'pytorch', 'slurm', 'mpi'],
        default='none',
        help='what started the ranks of a distributed run',
    )
    parser.add_argument('--local-rank', '--local_rank', default='0', help='set by the launcher')
    return parser


def load_config(args: argparse.Namespace) -> Config:
    os.environ.setdefault('LOCAL_RANK', args.local_rank)
    cfg = Config.fromfile(existing('config', args.config))
    cfg.merge_from_dict(args.cfg_options or {})
    import_modules_from_strings(**cfg.get('custom_imports', dict(imports=[])))  # May be new.
    cfg.launcher = args.launcher
    cfg.work_dir = args.work_dir or cfg.get('work_dir') or f'work_dirs/{Path(args.config).stem}'
    return cfg


def existing(what: str, path: str) -> str:
    """Refuse a missing file before any slow work. URLs are left to MMEngine."""
    if '://' not in path and not Path(path).is_file():
        raise DotaMapError(f'{path}: there is no such {what} file.')
    return path


def build_runner(cfg: Config) -> Runner:
    for library in filter(find_spec, ['mmdet', 'mmrotate']):
        importlib.import_module(f'{library}.utils').register_all_modules(init_default_scope=False)
    allow_checkpoint_types()
    if cfg.launcher == 'pytorch' and get_device() == 'cpu':
        # MMEngine's launcher and its model wrapper each take a GPU for granted.
        torch.distributed.init_process_group('gloo')
        cfg.model_wrapper_cfg = dict(cfg.get('model_wrapper_cfg') or {}, device_ids=None)
    return RUNNERS.build(cfg) if 'runner_type' in cfg else Runner.from_cfg(cfg)


def run(main: Callable[[], None]) -> None:
    """Run a tool, and turn bad input into one message."""
    try:
        main()
        if torch.distributed.is_initialized():
            # A backend thread that is still at work when Python exits aborts the process.
            torch.distributed.barrier()
            gc.collect()  # The runner's model holds the group.
            torch.distributed.destroy_process_group()
    except DotaMapError as error:
        # An error from a DataLoader worker comes with that worker's traceback in its text.
        message = str(error).rpartition(f'\n{DotaMapError.__module__}.DotaMapError: ')[2]
        sys.exit(f'Error: {message.strip()}')
