"""A plant's own columns and codes, as Situate's events."""

import json

import pytest

from agent.events import Case, Clear, Incident, Label, ModeChange, parse_event
from streams.sources.files.outages import uncovered_scopes
from streams.sources.files.reader import open_file
from streams.sources.files.roles.mapping import FileMapping
from tests.support.files import events, notices, opened, outcomes, records, refusal, write

ORDERS = """\
Order,Created,Site,Func Loc,Short Text,Long Text,Type,Cost,label
4001,2026-03-02,north,U1-P7,pump off,seal gone,PM01,900,old
4002,2026-03-03,north,U1-P8,greasing,,pm02,20,old
"""
COLUMNS = {
    "id": "order",
    "time": "Created",
    "asset": "Site+FuncLoc",
    "text": ["SHORT_TEXT", "Long Text"],
    "label": "Type",
}
LABELLED = "id,time,asset,text,label\ni1,2026-03-02,a,x,Expected\ni2,2026-03-02,a,y,\n"


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_an_export_is_mapped_alike_from_a_table_and_from_json(name):
    header, *rows = (line.split(",") for line in ORDERS.splitlines())
    objects = [{key: cell for key, cell in zip(header, row, strict=True) if cell} for row in rows]
    content = ORDERS if name == "t.csv" else "\n".join(map(json.dumps, objects))
    mapping = {"columns": COLUMNS, "asset_separator": "-", "source": "sap"}
    mapping["label_values"] = {"pm01": "attention", "*": "expected"}
    found = events(content, name, "cases", **mapping)
    assert [(c.id, c.asset, c.text, c.label, c.fields) for c in found] == [
        ("sap:4001", "north/U1/P7", "pump off seal gone", "attention", {"cost": 900}),
        ("sap:4002", "north/U1/P8", "greasing", "expected", {"cost": 20}),
    ]


def test_a_missing_column_is_refused_with_the_columns_found_and_a_likely_mapping():
    message = refusal(ORDERS)
    assert "no column for: time, asset, text" in message
    assert "Order, Created, Site, Func Loc, Short Text" in message
    assert "--column time=Created --column 'asset=Func Loc' --column 'text=Short Text'" in message
    assert "no column 'Summary'. Its columns are: Order," in refusal(
        ORDERS, columns={"text": "Summary"}
    )


def test_two_columns_with_a_role_s_name_are_not_chosen_between():
    assert "2 columns called 'text'" in refusal("time,asset,Text,TEXT\n2026-03-02,a,x,y\n")


def test_columns_can_be_left_out_or_the_fields_named():
    def fields(**mapping):
        table = "time,asset,text,Type,cost a,cost b\n2026-03-02,a,x,PM01,1,2\n"
        return list(events(table, **mapping)[0].fields)

    assert fields() == ["type", "cost_a", "cost_b"]
    assert fields(ignore="Cost*") == ["type"]
    assert fields(ignore="*") == []
    assert fields(columns={"fields": "cost b"}) == ["cost_b"]


def test_fields_inside_json_can_be_left_out_too():
    event = {"time": "2026-03-02", "asset": "a", "text": "x", "fields": {"Cost": 1, "shift": "a"}}
    assert events(json.dumps(event), "t.jsonl", ignore="cost")[0].fields == {"shift": "a"}


def test_an_object_without_a_type_is_never_taken_for_a_mode_change():
    untyped = {"time": "2026-03-02", "scope": "u1", "mode": "shutdown"}
    assert "text: is missing" in outcomes(json.dumps(untyped), "t.jsonl")[1]


def test_a_database_s_null_is_no_mode_and_no_id():
    (from_table,) = events("id,time,asset,text,mode\nNULL,2026-03-02,NA,x,NULL\n")
    line = '{"ID": NaN, "time": "2026-03-02", "asset": "NA", "text": "x", "mode": NaN}'
    assert (
        [from_table]
        == events(line, "t.jsonl")
        == [Incident(time="2026-03-02", asset="NA", text="x")]
    )


def test_nested_json_is_flattened_as_it_is_over_the_network():
    sent = {
        "time": "2026-03-02",
        "asset": "a",
        "text": "x",
        "at": {"n": 1},
        "notes": [{"a": "fire"}],
    }
    assert events(json.dumps(sent), "t.jsonl") == [parse_event(sent)]


def test_a_default_fills_a_missing_column_and_an_empty_cell():
    table = "time,text\n2026-03-02,x\n2026-03-02,\n"
    assert "--asset PATH" in refusal(table)
    assert "--default text=" in outcomes(table, defaults={"asset": "farm"})[3]
    found = events(table, defaults={"asset": "farm", "text": "none"})
    assert [(event.asset, event.text) for event in found] == [("farm", "x"), ("farm", "none")]


def test_what_a_labelled_row_is_depends_on_the_purpose():
    case, unlabelled = records(LABELLED, purpose="cases")
    assert (type(case.event), case.event.label) == (Case, "expected")
    assert "label: is missing" in unlabelled.problem.message
    first, second = events(LABELLED)
    assert (type(first), first.fields) == (Incident, {})
    answer = Label(incident="i1", revision=0, label="expected")
    assert events(LABELLED, purpose="feedback") == [first, answer, second]


def test_a_table_may_hold_every_type_of_event():
    table = """\
type,id,time,asset,text,mode,until,incident,ongoing
mode,m1,2026-03-02,u1,,shutdown,2026-03-04,,
,i1,2026-03-02,u1/p7,pump off,,,,yes
Clear,,2026-03-03,,,,,i1,
"""
    change, incident, clear = events(table, source="dcs")
    assert (change.id, change.scope, change.until.day) == ("dcs:m1", "u1", 4)
    assert incident.ongoing
    assert clear.incident == incident.id == "dcs:i1"


ALARMS = """\
time,Tag,text,State,label
2026-03-02 10:00,PAL-7,pressure low,ALM,attention
2026-03-02 10:01,PAL-7,pressure low,Ack,
2026-03-02 10:09,PAL-7,,RTN,
2026-03-02 10:10,PAL-7,pressure low,Shelved,
"""


def test_an_alarm_log_gives_ongoing_incidents_and_clears_by_tag():
    columns = {"asset": "Tag", "key": "Tag", "state": "State"}
    raised, cleared, unknown = records(ALARMS, columns=columns)
    assert (raised.event.ongoing, raised.event.key, raised.event.fields) == (True, "PAL-7", {})
    assert cleared.event == Clear(time="2026-03-02T10:09Z", key="PAL-7", asset="PAL-7")
    assert "'Shelved' is unknown; pass --state-value" in unknown.problem.message
    cases = events(ALARMS, purpose="cases", columns=columns, state_values={"shelved": "skip"})
    assert [type(case) for case in cases] == [Case]
    assert "--column state=State" in notices(ALARMS, columns={"asset": "Tag"})
    assert "no column for: key" in refusal(ALARMS, columns={"asset": "Tag", "state": "State"})


def test_an_alarm_with_its_end_in_the_same_row_is_cleared_then():
    table = "id,time,out,asset,text\na,2026-03-02,2026-03-03,p,x\nb,2026-03-02,,p,x\n"
    ended, clear, still_on = events(table, columns={"until": "out"})
    assert (ended.ongoing, still_on.ongoing) == (True, True)
    assert clear == Clear(time="2026-03-03", incident="a")


def test_a_list_of_outages_gives_mode_windows():
    window = ModeChange(time="2026-03-14", until="2026-03-20T18:00", mode="shutdown", scope="n/u1")
    plain = "Unit,Start,End\nn.u1,14/3/2026,20/3/2026 18:00\n"
    assert events(plain, purpose="cases", asset_separator=".") == [window]
    own = "Where,Down,Up,Kind\nn/u1,2026-03-14,2026-03-20 18:00,TAR\n"
    columns = {"asset": "Where", "time": "Down", "until": "Up", "mode": "Kind"}
    assert events(own, columns=columns, mode_values={"TAR": "shutdown"}) == [window]


def test_work_orders_with_a_start_and_an_end_are_not_taken_for_outages():
    table = "Unit,Start,End,Mode,Job\nu1,2026-03-14,2026-03-20,shutdown,grease\n"
    assert "--outages" in refusal(table)
    assert [type(r.event) for r in open_file(write(table), outages=True)] == [ModeChange]


def test_an_outage_list_that_would_surprise_is_remarked_on():
    found = notices("Start,End\n2026-03-14,2026-03-20\n2026-04-01,\n")
    assert "covers every asset" in found
    assert "1 of its rows have no end" in found
    assert "that day is not included" in found
    merged_cells = "unit,start,end\nu1,2026-03-14,2026-03-20\n,2026-04-01,2026-04-02\n"
    assert "1 of its rows have no scope" in notices(merged_cells)


def test_outages_on_a_name_that_no_asset_has_are_remarked_on():
    outages = opened("unit,start,end\nu1,2026-03-14,2026-03-20\nU2,2026-03-14,2026-03-20\n", "o")
    reports = opened("time,asset,text\n2026-03-15,u1/p7,x\n2026-03-15,u2/p1,x\n")
    (notice,) = uncovered_scopes([outages, reports])
    assert notice.startswith("outages on U2 cover no asset")


def cases_with(value_for):
    labels = ["attention" if n % 3 == 0 else "expected" for n in range(120)]
    rows = (f"2026-03-02,a,x,{label},{value_for(n, label)}\n" for n, label in enumerate(labels))
    return notices("time,asset,text,label,Extra\n" + "".join(rows), purpose="cases")


@pytest.mark.parametrize(
    "value_for",
    [
        lambda n, label: label[0],
        lambda n, label: f"repair {n}" if label == "attention" else "",
        lambda n, label: n + (2000 if label == "attention" else 0),
    ],
    ids=["by value", "by being filled", "by size"],
)
def test_a_column_that_gives_the_label_away_is_named(value_for):
    assert "--ignore Extra" in cases_with(value_for)


@pytest.mark.parametrize("value_for", [lambda n, _: n, lambda n, _: n % 2, lambda n, _: "same"])
def test_an_honest_column_is_not(value_for):
    assert cases_with(value_for) == ""


def test_labels_that_look_like_slips_are_remarked_on():
    table = "time,asset,text,label\n2026-03-02,a,x,expected\n2026-03-02,a,x,expected.\n"
    assert "count as two labels" in notices(table, purpose="cases")
    assert "covers expected.:" in notices(table, purpose="cases", label_values={"ok": "expected"})


def test_a_later_mapping_adds_to_an_earlier_one():
    saved = FileMapping(columns={"text": "A", "time": "B"}, ignore="x", timezone="Asia/Tokyo")
    flags = FileMapping(columns={"text": "C"}, ignore="y")
    assert saved.overlaid(flags) == FileMapping(
        columns={"text": "C", "time": "B"}, ignore=["x", "y"], timezone="Asia/Tokyo"
    )
