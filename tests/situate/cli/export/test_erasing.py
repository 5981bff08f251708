"""Prune and redact from the command line, in the store that release 1.0.0 wrote."""

from store.db.database import Store
from tests.support.commands import answer, answers, situate
from tests.support.retention import files_with


def test_a_prune_and_its_archive(db, tmp_path):
    kept, before = answer("verify")["checkpoint"], answers("decisions", "--limit", "1000")
    planned = answer("prune", "--before", "now", "--dry-run")
    assert list(tmp_path.glob("*.zip")) == []
    done = answer("prune", "--before", "now", "--by", "ana", "--reason", "a year is enough")
    assert done["incidents"] == planned["incidents"] > 0
    shown = situate("verify", "--checkpoint", kept).stdout
    assert f"by ana (a year is enough): {done['incidents']} incidents" in shown
    assert "nothing to prune" in situate("prune", "--before", "now").stdout

    staying = answers("decisions", "--limit", "1000")
    gone = next(one for one in before if one not in staying)
    db.unlink()
    checked = answer("archive", "verify", done["archive"], "--decisions", "--checkpoint", kept)
    assert (checked["sha256"], checked["decisions"]) == (done["sha256"], len(before) - len(staying))
    assert (
        "for all of its"
        in situate("archive", "verify", done["archive"], "--checkpoint", kept).stdout
    )
    asked = (gone["incident"], "--revision", gone["revision"])
    assert answer("archive", "explain", done["archive"], *asked)["reproduced"]


def test_a_redaction_is_reported_as_one_and_not_as_damage(db):
    kept = answer("verify")["checkpoint"]
    last = answers("decisions", "--limit", "1000")[-1]["incident"]
    case = answer("explain", last)["cases"][0]
    assert "Would redact 1 case" in situate("redact", case["id"], "--dry-run").stdout
    assert answer("verify")["checkpoint"] == kept
    asked = ("--containing", case["text"], "--by", "ana", "--reason", "a name")
    done = answer("redact", *asked, "--encoder", "lexical")
    assert (done["scrubbed"], done["remaining"]) == (True, [])
    with Store.open(db) as store:
        assert files_with(store, case["text"]) == set()
    shown = situate("explain", last).stdout
    assert "by ana (a name), so it cannot be recomputed" in " ".join(shown.split())
    assert "NOT REPRODUCED" not in shown
    checked = situate("verify", "--decisions", "--checkpoint", kept).stdout
    assert "can no longer be recomputed" in checked


def test_bad_requests_change_nothing(db):
    kept = answer("verify")["checkpoint"]
    for arguments, said in [
        (["prune", "--before", "+1d"], "future"),
        (["prune", "--before", "last year"], "--before"),
        (["prune", "--before", "now", "--archive", db], "store's own file"),
        (["prune", "--before", "now", "--reason", "x" * 10**6], "--reason"),
        (["archive", "verify", db], "not a readable archive"),
        (["redact"], "Name one ID"),
        (["redact", "nobody"], "there is no"),
    ]:
        assert said in situate(*arguments, status=2).stderr
    assert answer("verify")["checkpoint"] == kept
