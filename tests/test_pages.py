"""The pages' commands and scripts work as they are written, and their links lead somewhere."""

import re
import subprocess

import pytest
import typer
from pages import PAGES, ROOT, blocks, commands, is_script, write_files

import dota_map_plugin
from dota_map_plugin.cli.app import app

COMMANDS = typer.main.get_command(app).commands
every_page = pytest.mark.parametrize('page', PAGES, ids=lambda page: page.name)


def scripts(page):
    # The script that needs MMEngine is run with the engine's tests.
    return [text for text in blocks(page, 'python') if is_script(text) and 'mmengine' not in text]


@pytest.mark.parametrize(
    'page', [p for p in PAGES if commands(p, 'dota-map') or scripts(p)], ids=lambda page: page.name
)
def test_commands_and_scripts(page, dota_map, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files()
    for script in scripts(page):
        exec(script, {})
    for arguments in commands(page, 'dota-map'):
        run = dota_map(*arguments)
        assert run.status == 0, (arguments, run)


def test_make_targets_exist():
    text = ''.join(page.read_text('utf-8') for page in PAGES)
    targets = set(re.findall(r'(?:^|`)make ([a-z-]+)', text, re.MULTILINE))
    assert 'demo' in targets
    subprocess.run(['make', '--dry-run', *targets], cwd=ROOT, check=True, capture_output=True)


@every_page
def test_links(page):
    for target, anchor in re.findall(r'\]\((?!http)([^)#]*)#?([^)]*)\)', page.read_text('utf-8')):
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if anchor:
            headings = re.findall(r'^#+ (.*)', linked.read_text('utf-8'), re.MULTILINE)
            assert anchor in [heading.lower().replace(' ', '-') for heading in headings]


@pytest.mark.parametrize('name', COMMANDS)
def test_each_command_is_in_the_manual_and_has_an_example(name, dota_map):
    assert f'`{name}' in (ROOT / 'docs/commands.md').read_text('utf-8')
    assert f'Example: dota-map {name}' in dota_map(name, '--help').out


def test_each_public_name_loads_and_is_in_the_manual():
    manual = ''.join(page.read_text('utf-8') for page in PAGES)
    for name in dota_map_plugin.__all__:
        assert getattr(dota_map_plugin, name) and f'`{name}' in manual
