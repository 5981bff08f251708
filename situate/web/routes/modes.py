"""Mode changes, the asset tree with its timeline, the advisor and the signals."""

from typing import NamedTuple

from agent.modes.advisor import Advice
from agent.modes.history import Standing
from situate.app import modes
from situate.app.advice import advise
from situate.app.lists import Items, Page, paged
from situate.app.signals import SignalView, signal_views
from situate.web.answers import Json, Router
from situate.web.backend import Reading
from situate.web.parameters import Cursor, Id, Limit, Moment, Scope

router = Router(tags=["modes"])


class Paths(NamedTuple):
    known: bool
    items: list[str]


@router.get("/modes")
def list_modes(
    backend: Reading,
    id: Id | None = None,
    state: Standing | None = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Json[Page[modes.ListedChange]]:
    """Mode changes: the latest first, or of planned ones the soonest. Withdrawn ones on request."""
    return Json(modes.list_changes(backend.processor, id, state, cursor, limit))


@router.get("/assets")
def list_assets(
    backend: Reading,
    scope: Scope = "",
    since: Moment | None = None,
    until: Moment | None = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Json[modes.Branch]:
    """A scope and its children, each with its mode now and its modes from `since` to `until`."""
    period = since, until
    return Json(modes.branch(backend.processor, backend.assets, scope, period, cursor, limit))


@router.get("/advice")
def list_advice(backend: Reading) -> Json[Items[Advice]]:
    """Scopes whose recent incidents look like another mode than the one declared."""
    return Json(Items(advise(backend.processor, hours=backend.settings.advisor_hours)))


@router.get("/paths")
def suggest_paths(backend: Reading, like: Scope = "", limit: Limit = 10) -> Json[Paths]:
    """Whether this path covers a known asset, and the known paths that are most like it."""
    known, alike = backend.assets.look_up(like)
    return Json(Paths(known, alike[:limit]))


@router.get("/signals")
def list_signals(
    backend: Reading, cursor: Cursor = None, limit: Limit = 100
) -> Json[Page[SignalView]]:
    """Each signal and scope that a mode rule joins. Those that cannot be trusted come first."""
    return Json(paged(signal_views(backend.processor), cursor, limit))
