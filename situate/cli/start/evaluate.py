import re
from datetime import timedelta
from pathlib import Path

import click

from agent.errors import SituateError
from situate.cli.file_options import FileFlags, file_options
from situate.cli.new_file import NewFile
from situate.cli.options import json_option, judging_options
from situate.cli.output import print_json, progress_bars, tell
from situate.settings import Settings

_SECONDS = {"m": 60, "h": 3600, "d": 86400}
_REJECTS_SHOWN = 20


def _read_delay(_: click.Context, flag: click.Parameter, text: str | None) -> timedelta | None:
    if text is None:
        return None
    if not (parts := re.fullmatch(r"(\d{1,6}(?:\.\d+)?)([mhd])|0", text.strip())):
        raise click.BadParameter(f"{text!r} is not a span such as 30m, 8h or 7d")
    return timedelta(seconds=float(parts[1]) * _SECONDS[parts[2]] if parts[1] else 0)


def _read_share(_: click.Context, flag: click.Parameter, share: float) -> float:
    if not 0 < share < 1:
        raise click.BadParameter(f"{share:g} is not a share between 0 and 1, such as 0.3")
    return share


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--holdout",
    metavar="SHARE",
    default=0.3,
    show_default=True,
    callback=_read_share,
    help="The newest share of the cases, which is judged.",
)
@click.option("--progressive", is_flag=True, help="Learn each case once it has been judged.")
@click.option(
    "--delay",
    metavar="SPAN",
    callback=_read_delay,
    help="As --progressive, with each label this late: 30m, 8h, 7d.",
)
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the report as one self-contained page.",
)
@click.option("--skip-bad", is_flag=True, help="Use the good rows even if some are bad.")
@json_option
@judging_options
@file_options
def evaluate(
    paths: tuple[str, ...],
    holdout: float,
    progressive: bool,
    delay: timedelta | None,
    html: Path | None,
    skip_bad: bool,
    as_json: bool,
    settings: Settings,
    file_flags: FileFlags,
) -> None:
    """Back-test on labelled history, in a scratch store. Your own store is not touched."""
    from rich.console import Console

    from situate.cli.dry_run import show_dry_run
    from situate.embedding import embedder_loader, encoder_spec
    from situate.reports.evaluation.backtest import Trial
    from situate.reports.evaluation.history import History
    from situate.reports.evaluation.page import render_page
    from situate.reports.evaluation.sentences import cautions
    from situate.reports.evaluation.terminal import render

    page = html and NewFile(html, settings, inputs=paths, report=True)
    files = file_flags.open(paths, settings, "cases")
    if file_flags.dry_run:
        show_dry_run(files, as_json=as_json)
        return
    history = History.read(files)
    for source, position, message in history.rejects[:_REJECTS_SHOWN]:
        tell(f"{source}, line {position}: {message}")
    if len(history.rejects) > _REJECTS_SHOWN:
        tell(f"... and {len(history.rejects) - _REJECTS_SHOWN:,} more.")
    if history.rejects and not skip_bad:
        raise SituateError("nothing was evaluated. Correct those rows, or pass --skip-bad.")

    trial = Trial(
        settings.policy,
        holdout,
        timedelta(0) if progressive and delay is None else delay,
        encoder_spec(settings.encoder, settings) if settings.encoder else None,
        embedder_loader(settings),
        settings.mode_rules,
    )
    with progress_bars() as progress:
        report = trial.run(history, progress)
    report |= {"files": [click.format_filename(path, shorten=True) for path in paths]}
    if as_json:
        print_json(report | {"cautions": cautions(report)})
    else:
        Console().print(render(report))
    if page:
        with page.draft() as draft:
            draft.write_text(render_page(report), encoding="utf-8")
        tell(f"Wrote {html}.")
    if history.rejects:
        raise SystemExit(1)
