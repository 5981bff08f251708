"""The `situate` command: what it offers, and how it ends when something goes wrong."""

import atexit
import gc
import importlib
import os
import sys
from typing import Any

import click

from agent.errors import SituateError

# A command is the function of its name in the module of its name, in its section's folder.
COMMANDS = {
    "Start": {
        "demo": "Run a simulated plant, live, with the console.",
        "init": "Write a commented situate.toml.",
        "opcua": "Browse an OPC UA server, and trust its certificate.",
        "report": "Measure an alarm log against ISA-18.2, with no labels.",
        "evaluate": "Back-test on a table: what would go quiet, and what be missed.",
        "status": "Say what is stored and what to answer next.",
    },
    "Teach": {
        "kinds": "List the alarms that repeat, by their number, messages or hours.",
        "ruling": "Set, list, end or import standing answers for kinds.",
        "shelve": "Keep a kind quiet for a stated time.",
        "defect": "Say that an alarm is broken, and follow its repair.",
        "diagnose": "Name an upset, so that the next is recognised.",
        "learn": "Add labelled cases from files.",
        "label": "Answer a decision.",
        "retract": "Withdraw a case, a diagnosis or an import.",
        "refit": "Fit all cases again, or change the encoder.",
    },
    "Judge": {
        "run": "Process events from files or standard input.",
        "imports": "List the logs that were taken as history.",
        "mode": "Set, show, end, extend or cancel operating modes.",
        "serve": "Serve the HTTP API, the console and metrics.",
        "worker": "Consume events from Kafka.",
        "send": "Publish events to Kafka.",
        "rejects": "List, correct and resend rejected records.",
        "sources": "List the live sources, and the state of each.",
        "destinations": "List where decisions are delivered, and each backlog.",
    },
    "On shift": {
        "alarms": "List the open alarms, worst first.",
        "upsets": "List upsets, or show one with its sequence.",
        "ack": "Say that you have taken an alarm on.",
        "note": "Record what was found or done.",
        "clear": "End an alarm by hand.",
        "history": "List a kind's or an asset's past episodes and notes.",
        "handover": "Say what the next shift must know.",
        "notes": "Import past work orders as notes.",
    },
    "Audit": {
        "decisions": "List decisions.",
        "explain": "Say why a decision came out so, or what an upset looks like.",
        "search": "Find cases, incidents and notes by meaning.",
        "verify": "Check every fingerprint and seal.",
    },
    "Export": {
        "export": "Write cases, decisions, notes and more as CSV or JSON Lines.",
        "bundle": "Make or check an audit bundle for a decision or an upset.",
        "backup": "Copy the store to a file while it is in use.",
        "restore": "Fill an empty store from a backup or another store.",
        "prune": "Move old incidents and decisions to an archive.",
        "archive": "Check an archive, or explain a decision in it.",
        "redact": "Erase the words of a case, an incident, a note or a diagnosis.",
    },
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for title, section in COMMANDS.items():
            if cmd_name in section:
                module = f"situate.cli.{title.lower().replace(' ', '_')}.{cmd_name}"
                command: click.Command = getattr(importlib.import_module(module), cmd_name)
                return command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(12), text) for name, text in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        # A batch makes many objects and few cycles. At the default, collecting is a fifth of `run`.
        gc.set_threshold(50_000)
        # A batch releases the GIL at each query, and must not wait 5 ms to get it back.
        sys.setswitchinterval(0.0002)
        atexit.register(gc.freeze)  # Python's last collection would walk every module's objects.
        try:
            return super().invoke(ctx)
        except SituateError as error:
            status, message = 2, f"Error: {error}"
        except BrokenPipeError:  # As with `| head`. Python would complain again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            status, message = 141, ""
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            status, message = 2, f"Error: {where}{error.strerror or error}"
        except MemoryError:
            status, message = 2, "Error: out of memory; what was committed is intact"
        except KeyboardInterrupt:
            status, message = 130, "Interrupted. What was committed is kept; it is safe to repeat."
        if message:
            click.echo(" ".join(message.splitlines()), err=True)
        raise SystemExit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="situate", prog_name="situate")
def main() -> None:
    """Judge incidents by the operating mode in force, from an auditable ledger of cases.

    Settings come from flags, then SITUATE_* variables, then situate.toml.
    """
