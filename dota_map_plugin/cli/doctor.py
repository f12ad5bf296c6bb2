"""`dota-map doctor`."""

import platform
import sys
from textwrap import fill
from typing import TYPE_CHECKING, Dict

import typer

from .. import __version__

if TYPE_CHECKING:
    from ..doctor.stack import Stack


def doctor_command() -> None:
    """Name the installed stack, what is wrong with it, and the commands that mend it.

    It changes nothing. The exit status is 1 if there are faults, and 0 if there are only notes.

    Example: dota-map doctor
    """
    from ..doctor.diagnosis import FAULT, diagnose
    from ..doctor.stack import examine

    stack = examine()
    for name, text in _inventory(stack).items():
        print(f'{name:16} {text}')
    problems = diagnose(stack)
    for severity, text, commands in problems:
        paragraph = fill(f'{severity}: {text}', 100, break_long_words=False, break_on_hyphens=False)
        print(f'\n{paragraph}', *commands, sep='\n    ')
    faults = any(problem.severity == FAULT for problem in problems)
    print(
        '\nOne fault can hide another: mend these, and run it again.' if faults else '\nNo faults.'
    )
    raise typer.Exit(int(faults))


def _inventory(stack: 'Stack') -> Dict[str, str]:
    from ..doctor.stack import PROVIDERS

    rows = {
        'dota-map-plugin': __version__,
        'Python': f'{platform.python_version()} ({sys.executable})',
    }
    for module in PROVIDERS:
        title, package = {'cv2': 'OpenCV'}.get(module, module), stack.packages.get(module)
        rows[title] = (package.version or 'version unknown') if package else 'not installed'
        if package and set(package.distributions) - {module}:
            rows[title] += f' ({", ".join(package.distributions)})'
    if 'mmrotate' in stack.packages:
        rows['stack'] = 'the OneDL forks' if stack.forks else "upstream: OpenMMLab's own releases"
    gpu = stack.values.get('GPU')
    rows['GPU'] = (gpu['name'] or 'none') if gpu else 'not looked for, without a working torch'
    return rows
