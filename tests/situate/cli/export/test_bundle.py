import json
from pathlib import Path
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.errors import SituateError
from store.audit.bundles.checking import verify_bundle
from store.db import schema
from store.journal.seals import row_fingerprint, seal_digest
from tests.support.commands import answer, situate
from tests.support.releases import RELEASES

BUNDLE = RELEASES[0] / "bundle.zip"


def members(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def rewritten(changed):
    with ZipFile(path := Path("edited.zip"), "w") as archive:
        for name, text in (members(BUNDLE) | changed).items():
            archive.writestr(name, text)
    return path


def rows(name):
    return [json.loads(line) for line in members(BUNDLE)[name].splitlines()]


def lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


@pytest.mark.parametrize(
    "incident",
    ["before-any-case", "told-late", "raised", "unicode", "uncertain", "semantic", "hybrid"],
)
def test_a_bundle_explains_its_decision_with_no_store(db, incident):
    explanation = answer("explain", incident)
    assert explanation.pop("problems") == []
    del explanation["history"]  # A bundle holds nothing that came after its decision.
    situate("bundle", "create", incident, "audit.zip")
    db.unlink()
    assert answer("bundle", "verify", "audit.zip")["explanation"] == explanation
    assert "intact" in situate("bundle", "verify", "audit.zip").stdout
    assert [path.name for path in Path().iterdir()] == ["audit.zip"]


def test_a_bundle_discloses_no_other_incident_and_no_later_case(db):
    situate("bundle", "create", "routine", "audit.zip", "--revision", "0")
    text = "".join(members("audit.zip").values())
    assert not [word for word in ("before-any-case", "Überdruck", "from-timeline") if word in text]


@pytest.mark.parametrize(
    ("name", "change", "named"),
    [
        ("ledger.jsonl", {"label": "harmless"}, "case 'c-1'"),
        ("ledger.jsonl", {"text": "all is well"}, "case 'c-1'"),
        ("incidents.jsonl", {"text": "all is well"}, "incident number"),
        ("decisions.jsonl", {"action": "alert"}, "decision number"),
        ("seals.jsonl", {"sealed_at": "2020-01-01T00:00:00.000000Z"}, "seal"),
        ("policies.jsonl", {"body": "{}"}, "policy"),
    ],
)
def test_an_edit_is_named(name, change, named):
    first, *rest = rows(name)
    edited = rewritten({name: lines([first | change, *rest])})
    assert named in situate("bundle", "verify", edited, status=1).stderr


@pytest.mark.parametrize("name", ["ledger", "seals", "incidents", "decisions", "policies"])
def test_a_row_left_out_is_noticed(name):
    edited = rewritten({f"{name}.jsonl": lines(rows(f"{name}.jsonl")[:-1])})
    assert answer("bundle", "verify", edited, status=1)["ok"] is False


def test_a_decision_forged_with_all_its_hashes_does_not_recompute():
    def columns(table, row):
        return [row.get(name) for name in table.columns.keys()[:-1]]

    decisions, seals = rows("decisions.jsonl"), rows("seals.jsonl")
    manifest = json.loads(members(BUNDLE)["bundle.json"])
    forged, seal = decisions[-1], seals[-1]
    proof = manifest["seals"][str(seal["number"])]
    place = proof["fingerprints"].index(forged["fingerprint"])
    forged["action"] = "review"
    fingerprint = row_fingerprint(schema.decisions, columns(schema.decisions, forged)).hex()
    forged["fingerprint"] = proof["fingerprints"][place] = fingerprint
    covered = map(bytes.fromhex, proof["fingerprints"])
    previous = bytes.fromhex(proof["previous"])
    seal["digest"] = seal_digest(previous, columns(schema.seals, seal), covered).hex()
    changed = {"decisions.jsonl": lines(decisions), "seals.jsonl": lines(seals)}
    edited = rewritten(changed | {"bundle.json": json.dumps(manifest)})
    assert verify_bundle(edited).problems == ["the decision does not recompute"]


def test_a_checkpoint_from_another_ledger_or_a_later_day_fails(db):
    found = answer("verify")
    verify = ("bundle", "verify", BUNDLE, "--checkpoint")
    assert "vouches for all" in situate(*verify, f"{found['size']}:{found['root']}").stdout
    assert "do not match" in situate(*verify, f"{found['size']}:{'0' * 64}", status=1).stderr
    assert "before the checkpoint" in situate(*verify, f"99999:{found['root']}", status=1).stderr


def test_what_is_no_bundle_is_refused_with_its_cause(db):
    assert "not a zip" in situate("bundle", "verify", db, status=2).stderr
    newer = rewritten({"bundle.json": '{"format": 2}'})
    assert "upgrade Situate" in situate("bundle", "verify", newer, status=2).stderr
    assert "no incident" in situate("bundle", "create", "nobody", "audit.zip", status=2).stderr
    assert not Path("audit.zip").exists()


@pytest.mark.slow
@settings(max_examples=25)
@given(st.data(), st.sampled_from([None, -1, 10**19, 0.5, "", "zz", [], {"a": 1}]))
def test_no_changed_value_passes_or_ends_in_a_traceback(data, value):
    name = data.draw(st.sampled_from(["ledger", "seals", "incidents", "decisions"])) + ".jsonl"
    *rest, last = rows(name)
    key = data.draw(st.sampled_from(sorted(last)))
    if last[key] == value or isinstance(last[key], bool):
        return
    try:
        problems = verify_bundle(rewritten({name: lines([*rest, last | {key: value}])})).problems
    except SituateError as error:
        problems = [str(error)]
    assert problems
