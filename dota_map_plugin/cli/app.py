"""The list of commands, and the one place where errors become messages."""

import atexit
import gc
import io
import sys

import typer

from .. import __version__
from ..errors import DotaMapError
from .check import check_command
from .compare import compare_command
from .convert import convert_command
from .doctor import doctor_command
from .evaluate import evaluate_command
from .explain import explain_command
from .holdout import holdout_command
from .merge import merge_command
from .outputs import show
from .report import report_command
from .split import split_command
from .submit import submit_command
from .tune import tune_command

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={'help_option_names': ['-h', '--help'], 'max_content_width': 100},
)
app.command('eval')(evaluate_command)
app.command('merge')(merge_command)
app.command('split')(split_command)
app.command('submit')(submit_command)
app.command('check')(check_command)
app.command('convert')(convert_command)
app.command('report')(report_command)
app.command('explain')(explain_command)
app.command('tune')(tune_command)
app.command('compare')(compare_command)
app.command('holdout')(holdout_command)
app.command('doctor')(doctor_command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f'dota-map-plugin {__version__}')
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(
        False, '--version', callback=_print_version, is_eager=True, help='Show the version.'
    ),
) -> None:
    """Whole-scene OBB and HBB mAP for DOTA, equal to the official devkit's.

    Example: dota-map eval DOTA/val/labelTxt detections.npz
    """


def main() -> None:
    """The `dota-map` process."""
    start_quickly()
    run()


def start_quickly() -> None:
    """Most of a short run is imports. Only a process of our own may save on them like this."""
    gc.set_threshold(100_000)  # The collector would walk the modules again and again,
    atexit.register(gc.freeze)  # and once more at exit.
    # numba loads SciPy, if there is one, for linear algebra that no kernel uses.
    sys.modules.setdefault('scipy', None)  # type: ignore[arg-type]


def run() -> None:
    """Run the command line. Bad input ends in one message and the exit status 1."""
    for stream in sys.stdout, sys.stderr:  # A class name may not fit the terminal's code page.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors='backslashreplace')
    try:
        try:
            app(prog_name='dota-map')
        finally:
            show('', end='')
    except MemoryError:
        sys.exit('Error: there is not enough memory. Free some, or work on fewer scenes at a time.')
    except (DotaMapError, OSError) as error:
        sys.exit(f'Error: {error}')
