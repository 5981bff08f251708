import click

from agent.amounts import counted
from situate.cli.options import json_option, model_options
from situate.cli.output import print_json, progress_bars
from situate.cli.submit import by_option, reason_option, submit
from situate.settings import Settings
from situate.wiring import open_processor
from store.journal.imports import is_taken_back


@click.command()
@click.argument("case", required=False)
@click.option("--import", "import_id", metavar="ID", help="All of one `learn`, `run` or upload.")
@click.option("--diagnosis", metavar="ID", help="A name that was given to an upset.")
@by_option
@reason_option
@json_option
@model_options
def retract(
    case: str | None,
    import_id: str | None,
    diagnosis: str | None,
    by: str | None,
    reason: str | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Withdraw a case, an import or a diagnosis. Past decisions still explain.

    `situate imports` lists the imports of history.
    """
    if [case, import_id, diagnosis].count(None) != 2:
        raise click.UsageError("Name one CASE, or pass --import ID or --diagnosis ID.")
    with open_processor(settings, live=True, create=False) as processor:
        given = {"case": case, "import": import_id, "diagnosis": diagnosis}
        _, outcome = submit(processor, {"type": "retract", "by": by, "reason": reason} | given)
        if outcome.cases_retracted:
            with progress_bars() as progress:
                processor.refit(progress)
        with processor.store.read() as connection:
            is_history = import_id and is_taken_back(connection, import_id)
    if diagnosis:
        found, said = {"retracted": 1}, "Retracted the diagnosis."
    elif not is_history:
        found = {"retracted": outcome.cases_retracted}
        said = f"Retracted {counted(outcome.cases_retracted, 'case')}."
    else:
        alarms, changes = outcome.alarms_retracted, outcome.changes_retracted
        found = {"retracted": alarms, "mode_changes": changes, "kept": outcome.alarms_kept}
        said = f"Took back {counted(alarms, 'alarm')} and {counted(changes, 'mode change')}."
        if kept := outcome.alarms_kept:
            said += f" Another import or a live source also gave {kept:,}, which still count."
    if as_json:
        print_json(found)
    else:
        click.echo(said)
