"""The commands in the docs exist, and work.

Every `situate` line in an `sh` block is parsed by the real command line. Then a page's blocks run
in order, in a folder with simulated files and a store. A block is passed over if it installs,
serves or measures something, or comes after a line `<!-- not run: WHY -->`.
"""

import os
import re
import shlex
import shutil
import sys
from typing import NamedTuple, get_args

import click
import pytest

from agent.events import EVENT_TYPES
from scripts import references
from situate.cli.main import main
from situate.demo.plant import Plant
from store.ledger.entries import EntryKind
from tests.support.commands import ROOT, shared, situate, write_lines, write_table
from tests.support.installed import BIN, run
from tests.support.quick_command import quick_command

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def page_name(page):
    return page.relative_to(ROOT).as_posix()


each_page = pytest.mark.parametrize("page", PAGES, ids=page_name)

BLOCK = re.compile(r"(<!-- not run:[^\n]*-->\s*)?```(sh|bash|python)\n(.*?)```", re.DOTALL)
SITUATE = re.compile(r"(?:^|[|&;] *)(?:\w+=\S+ +)*(?:\S*/)?situate +(.*)", re.MULTILINE)
NOT_RUN = re.compile(
    r"^(?:\w+=\S+ +)*(?:\S*/)?(?:pipx?|uv|git|make|docker|curl|sudo|promtool|pytest"
    r"|python3? (?:-m|scripts/)|situate (?:serve|worker|send|demo(?! --story)))",
    re.MULTILINE,
)


class Block(NamedTuple):
    excuse: str
    language: str
    code: str


def blocks(page):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [Block(excuse, language, code.replace("\\\n", " ")) for excuse, language, code in found]


def arguments(line):
    """Up to any redirection, pipe or comment."""
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    for word in words:
        if word[:1] in tuple("<>|&;("):
            return
        yield word


def parse(words):
    command, context = main, click.Context(main)
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        _, command, words = command.resolve_command(context, words)
    _, left, _ = command.make_parser(click.Context(command)).parse_args(words)
    assert not left, "too many arguments"


@each_page
def test_every_command_and_flag_exists(page):
    for block in blocks(page):
        for line in SITUATE.findall(block.code) if block.language != "python" else ():
            parse(list(arguments(line)))


@each_page
def test_every_link_target_and_benchmark_exists(page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!\w+:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    modules = re.findall(r"python -m ((?:benchmarks|tests|dashboards)\.[\w.]*[a-z])", text)
    paths = [ROOT / module.replace(".", "/") for module in modules]
    assert [path for path in paths if not (path.is_dir() or path.with_suffix(".py").exists())] == []
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    code = "\n".join([*re.findall(r"`([^`\n]+)`", text), *(block.code for block in blocks(page))])
    assert set(re.findall(r"^make ([\w-]+)", code, re.MULTILINE)) <= set(targets)


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_to_a_heading_finds_it(page):
    links = re.findall(r"\]\((?!\w+:)([^)#]*)#([^)]+)\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        assert anchor in anchors(page.parent / path if path else page), f"{path}#{anchor}"


def test_the_index_links_to_every_page():
    index = ROOT / "docs/README.md"
    links = re.findall(r"\]\(([^)#]+)", index.read_text(encoding="utf-8"))
    assert set(ROOT.glob("docs/**/*.md")) - {index.parent / link for link in links} == {index}


@pytest.mark.parametrize("name", references.PAGES)
def test_the_generated_references_are_current(name):
    written = (references.FOLDER / name).read_text(encoding="utf-8")
    assert written == references.current(name), "run `make docs`"


def test_every_type_of_event_and_of_ledger_entry_is_in_the_manual():
    for page, names in (
        ("reference/events.md", EVENT_TYPES),
        ("guides/production.md", get_args(EntryKind)),
    ):
        text = (ROOT / "docs" / page).read_text(encoding="utf-8")
        assert [name for name in names if f"`{name}`" not in text] == []


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder, plant = tmp_path_factory.mktemp("docs"), Plant()
    cases, events = plant.cases(3000), list(Plant().events(200))
    incidents = [event for event in events if event["type"] == "incident"]
    planned = {"type": "mode", "id": "m-4", "time": "2099-01-01", "until": "2099-01-02"}
    events.append(planned | {"scope": "plant1/unit4", "mode": "shutdown"})
    write_table(folder / "cases.csv", cases, "id time asset mode text label")
    write_table(folder / "incidents.csv", incidents, "id time asset text ongoing")
    bare = [{name: event[name] for name in event if name != "fields"} for event in events]
    write_lines(folder / "events.jsonl", bare)
    write_lines(folder / "incidents.jsonl", [each for each in bare if each["type"] == "incident"])
    if (ROOT / "examples").is_dir():
        shutil.copytree(ROOT / "examples", folder / "examples")
    situate("learn", folder / "cases.csv", "--db", folder / "situate.db")
    situate("run", folder / "events.jsonl", "--db", folder / "situate.db")
    return folder


@pytest.fixture(scope="module")
def quick():
    with quick_command() as folder:
        yield folder


def runnable(page):
    return [block for block in blocks(page) if not (block.excuse or NOT_RUN.search(block.code))]


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=page_name)
def test_the_commands_run(page, prepared, quick, tmp_path):
    # The README's commands go through the installed program itself.
    programs = BIN if page.parent == ROOT else f"{quick}{os.pathsep}{BIN}"
    folder = shutil.copytree(prepared, tmp_path / "site")
    store = ""
    for block in runnable(page):
        if "../shared" in block.code and not (tmp_path / "shared").exists():
            (tmp_path / "shared").symlink_to(shared("."))
        if block.language == "python":
            run(sys.executable, "-c", block.code, folder=folder, programs=programs)
        else:  # As in the reader's shell, a store that one block names holds for the next.
            run("bash", "-e", "-c", store + block.code, folder=folder, programs=programs)
            store += "".join(re.findall(r"^export SITUATE_DB=.*\n", block.code, re.MULTILINE))


def test_every_source_file_that_the_contributors_pages_name_exists():
    pages = ("explanation/architecture.md", "guides/contributing.md")
    text = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in pages)
    named = re.findall(r"`((?:agent|store|streams|situate|tests)/[^`]+)`", text)
    assert len(named) > 30
    assert [path for path in named if not any(ROOT.glob(path))] == []
