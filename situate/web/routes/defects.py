"""Defects. They are opened, changed and closed by events."""

from situate.app import defects
from situate.app.lists import Items
from situate.web.answers import Json, Router
from situate.web.backend import Reading
from situate.web.parameters import Id, Scope

router = Router(tags=["defects"])


@router.get("/defects")
def list_defects(
    backend: Reading, asset: Scope = "", closed: bool = True
) -> Json[Items[defects.Defect]]:
    """Overdue defects, then the open ones by their dates, then the latest repairs."""
    return Json(Items(defects.list_defects(backend.processor, asset, closed=closed)))


@router.get("/defect")
def read_defect(backend: Reading, id: Id) -> defects.DefectInFull:
    """One defect, with its changes and their proofs."""
    return defects.show_defect(backend.processor, id)
