"""`where` chooses rows, and `signals` reads columns as signals."""

import json

import pytest

from tests.support.files import events, notices, opened, outcomes, refusal

LOG = """time,asset,text,Service,Fault,Level
2026-03-01 01:00,farm/t1,running,FALSE,FALSE,1.0
2026-03-01 02:00,farm/t1,maintenance,TRUE,FALSE,2
2026-03-01 03:00,farm/t2,feeding fault,,TRUE,3
2026-03-01 04:00,farm/t1,brake fault,TRUE,True,
"""


def texts(*where):
    return [event.text.split()[0] for event in events(LOG, where=list(where))]


def signals(found):
    return [(one.time.hour, one.name, one.value) for one in found if one.type == "signal"]


def lines(*objects):
    return "".join(json.dumps({"time": "2026-03-01T01:00:00Z"} | one) + "\n" for one in objects)


def test_where_keeps_the_rows_that_meet_the_conditions_on_every_column():
    assert texts("fault=true") == ["feeding", "brake"]
    assert texts("Fault = TRUE", "asset!=farm/t2") == ["brake"]
    assert texts("Level=1", "level=3") == ["running", "feeding"]
    assert texts("Level!=1", "Level!=") == ["maintenance", "feeding"]
    assert texts("Service=") == ["feeding"]


def test_where_says_how_many_rows_it_kept_and_rejects_none_that_it_left_out():
    file = opened(LOG + "never,,,,FALSE,\n", where=["Fault=yes"])
    assert list(file) == []
    assert file.remarks() == ["t.csv: --where kept 0 of 5 rows"]


@pytest.mark.parametrize("key", ["where", "signals_where"])
def test_a_misspelt_column_refuses_the_file(key):
    assert "has no column 'Falt'. Its columns are: time," in refusal(LOG, **{key: ["Falt=1"]})


def test_choosing_rows_and_signals_leaves_an_incident_as_it_was():
    chosen = events(LOG, where=["Fault=TRUE"], signals=["Service"])
    assert [event for event in chosen if event.type == "incident"] == events(LOG)[2:]


def test_where_on_objects_reads_their_fields_and_keeps_a_clear_that_lacks_the_key():
    alarm = {"asset": "a", "text": "high"}
    log = lines(
        alarm | {"fields": {"priority": 1}},
        alarm | {"priority": 2},
        alarm,
        {"type": "clear", "key": "k"},
    )
    everything = events(log, "t.jsonl")
    assert events(log, "t.jsonl", where=["priority=1"]) == [everything[0], everything[3]]


def test_every_row_gives_its_signal_whatever_where_says():
    found = events(LOG, where=["Fault=TRUE"], signals=["Service"])
    assert [event.type for event in found] == ["signal", "signal", "incident", "signal", "incident"]
    assert signals(found) == [
        (1, "farm/t1/Service", "FALSE"),
        (2, "farm/t1/Service", "TRUE"),
        (4, "farm/t1/Service", "TRUE"),
    ]
    only = events(LOG, signals=["state=Level"], signals_where=["asset=farm/t2"])
    assert signals(only) == [(3, "farm/t2/state", "3")]


def test_a_table_with_no_text_gives_only_signals_and_says_so():
    table = "time,U1,U2\n2026-03-01 01:00,Stopped,N/A\n"
    mapping = {"signals": ["u1/state=U1", "u2/state=U2"]}
    assert signals(events(table, **mapping)) == [(1, "u1/state", "Stopped"), (1, "u2/state", "N/A")]
    assert "gives only signals" in notices(table, **mapping)
    assert "no column for: asset, text" in refusal(table, where=["U1=x"], **mapping)


def test_a_row_that_where_chose_is_not_lost_for_having_no_text():
    table = "time,asset,text,Service,Fault\n2026-03-01,a,,1,1\n"
    assert [event.type for event in events(table, signals=["Service"])] == ["signal"]
    found = opened(table, signals=["Service"], where=["Fault=1"])
    assert [one.problem.message[:16] for one in found if one.problem] == ["text: is missing"]


def test_the_signals_of_a_table_come_in_order_of_time_whatever_the_order_of_its_rows():
    header, *rows = (LOG + "2026-03-01 04:00,farm/t1,running,FALSE,FALSE,\n").splitlines(True)
    expected = signals(events(header + "".join(rows), signals=["Service"]))
    for order in (rows[::-1], [rows[n] for n in (1, 0, 2, 3, 4)]):
        found = events(header + "".join(order), signals=["Service"])
        assert (signals(found), len(found)) == (expected, 9)


def test_objects_give_signals_from_their_keys():
    log = lines({"asset": "u1", "plc": {"run": False}}, {"asset": "u1", "text": "trip"})
    first, second = events(log, "t.jsonl", signals=["running=plc.run"])
    assert (first.name, first.value, second.text) == ("u1/running", "false", "trip")


def test_a_table_with_a_row_for_each_value_has_no_good_value_without_a_reading():
    rows = ("Stopped,Good", "Stopped,Bad_CommFailure", ",192", "3,")
    table = "time,Tag,value,Quality\n" + "".join(f"2026-03-01,u1/state,{row}\n" for row in rows)
    found = events(table, defaults={"type": "signal"}, columns={"name": "Tag", "good": "Quality"})
    assert [(one.value, one.good) for one in found] == [
        ("Stopped", True),
        ("Stopped", False),
        ("", False),
        ("3", True),
    ]


def test_a_table_of_events_may_hold_signals_and_its_incidents_keep_their_fields():
    table = (
        "type,time,asset,text,name,value\nsignal,2026-03-01,,,s,on\nincident,2026-03-01,a,hot,b,7\n"
    )
    signal, incident = events(table)
    assert (signal.name, signal.value) == ("s", "on")
    assert incident.fields == {"name": "b", "value": 7}


def test_a_railways_own_type_of_alarm_called_signal_is_still_an_incident():
    assert outcomes("type,time,asset,text\nSignal,2026-03-01,a,lamp out\n") == {2: "lamp out"}
