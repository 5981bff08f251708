"""Defects. They are opened, changed and closed by events."""

from fastapi import APIRouter
from pydantic import BaseModel

from situate.app import defects
from situate.web.backend import Reading
from situate.web.parameters import Id, Scope

router = APIRouter(tags=["defects"])


class Defects(BaseModel):
    items: list[defects.Defect]


@router.get("/defects")
def list_defects(backend: Reading, asset: Scope = "", closed: bool = True) -> Defects:
    """Overdue defects, then the open ones by their dates, then the latest repairs."""
    return Defects(items=defects.list_defects(backend.processor, asset, closed=closed))


@router.get("/defect")
def read_defect(backend: Reading, id: Id) -> defects.DefectInFull:
    """One defect, with its changes and their proofs."""
    return defects.show_defect(backend.processor, id)
