"""A small invented site for the tests, and events to send to it."""

from datetime import UTC, datetime, timedelta

UNIT = "plant1/unit1"
PUMP = f"{UNIT}/pump3"
PHONE = {"width": 360, "height": 740}
SECRETS = {role: f"{role}-0123456789abcdef" for role in ("read", "send", "operate")}
TOKENS = ",".join(
    f"{name}:{role}:{SECRETS[role]}"
    for name, role in (("wallboard", "read"), ("historian", "send"), ("ana", "operate"))
)

_LABELS = {
    "pump offline": ("attention", "expected"),
    "flow at zero": ("attention", "expected"),
    "oil leak under pump": ("attention", "attention"),
    "motor running": ("expected", "attention"),
    "filter changed": ("expected", "expected"),
    "backwash cycle complete": ("expected", None),
    "scaffold permit issued": (None, "expected"),
}
_ENDINGS = ("", " again", " on local panel", " since last round", " confirmed", " at handover")


def at(**offset):
    return (datetime.now(UTC) + timedelta(**offset)).isoformat()


def cases():
    reports = [
        {"text": text + ending, "mode": mode, "label": label}
        for text, labels in _LABELS.items()
        for mode, label in zip(("routine", "shutdown"), labels, strict=True)
        if label
        for ending in _ENDINGS
    ]
    common = {"type": "case", "time": "2026-01-01T00:00:00Z"}
    return [
        common | report | {"id": f"c{n}", "asset": f"plant1/unit{(1, 2, 10)[n % 3]}/pump3"}
        for n, report in enumerate(reports)
    ]


def incident(id, text="pump offline", **more):
    return {"id": id, "time": at(), "asset": PUMP, "text": text} | more


def shutdown(**more):
    return {"type": "mode", "id": "m1", "time": at(), "scope": UNIT, "mode": "shutdown"} | more


def label(incident, label, **more):
    return {"type": "label", "incident": incident, "label": label, "time": at()} | more


def bearer(role):
    return {"Authorization": f"Bearer {SECRETS[role]}"}
