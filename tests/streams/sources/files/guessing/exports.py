"""One simulated plant's alarms, written out as several control systems would export them."""

import csv
import io
import random
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

# Two alarms share a tag, and two tags share a text, so neither alone tells the alarms apart.
POINTS = [
    ("Boiler", "LT101", "HI", "Drum level high"),
    ("Boiler", "LT101", "HIHI", "Drum level very high"),
    ("Boiler", "PT140", "LO", "Feed pressure low"),
    ("Dryer", "TT220", "HI", "Outlet air too hot"),
    ("Dryer", "XS231", "TRIP", "Fan motor tripped"),
    ("Packing", "XS310", "TRIP", "Fan motor tripped"),
]


@dataclass(frozen=True)
class Alarm:
    serial: int
    number: int
    area: str
    tag: str
    condition: str
    text: str
    start: datetime
    seen: datetime
    end: datetime | None

    @property
    def uuid(self):
        return uuid.UUID(int=random.Random(self.serial).getrandbits(128))

    @property
    def value(self):
        return f"{random.Random(self.serial).uniform(10, 90):.1f}"


def simulate(seed=0, each=6):
    """Return the alarms, oldest first. The last one of the first point never ends."""
    chance, spans = random.Random(seed), []
    for number, point in enumerate(POINTS):
        time = datetime(2026, 4, 14, tzinfo=UTC)
        for turn in range(each):
            start = time + timedelta(seconds=chance.randrange(600, 9000))
            time = start + timedelta(seconds=chance.randrange(60, 5000))
            seen = start + timedelta(seconds=chance.randrange(5, 50))
            end = None if (number, turn) == (0, each - 1) else time
            spans.append((start, seen, end, 7010 + number, point))
    spans.sort(key=lambda span: span[0])
    return [Alarm(n, span[3], *span[4], *span[:3]) for n, span in enumerate(spans, 1)]


def changes(header, row, raised, acknowledged, cleared, separator=","):
    """A row for each change. `row` takes the alarm, the time, the state and the row's number."""

    def write(alarms):
        steps = [
            (time, alarm, state)
            for alarm in alarms
            for time, state in [
                (alarm.start, raised),
                (alarm.seen, acknowledged),
                (alarm.end, cleared),
            ]
            if time and state is not None
        ]
        steps.sort(key=lambda step: step[0])
        rows = [row(alarm, time, state, n) for n, (time, alarm, state) in enumerate(steps, 1)]
        return header.split(","), rows, separator

    return write


def per_alarm(header, row, separator=","):
    return lambda alarms: (header.split(","), [row(alarm) for alarm in alarms], separator)


def as_text(header, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([header, *rows])
    return text.getvalue()


def iso(time, absent=""):
    return f"{time:%Y-%m-%d %H:%M:%S}" if time else absent


def us(time, absent=""):
    return f"{time:%m/%d/%Y %I:%M:%S %p}" if time else absent


def de(time, absent=""):
    return f"{time:%d.%m.%Y %H:%M:%S}" if time else absent


# fmt: off
CHANGES = {
    "ignition journal": changes(
        "id,eventid,source,displaypath,priority,eventtype,eventflags,eventtime",
        lambda a, t, s, n: [n, a.uuid, f"prov:default:/tag:{a.area}/{a.tag}:/alm:{a.condition}",
                            "", 3, s, s * 8, iso(t)], 0, 2, 1),
    "ignition table": changes(
        "Event Time,Event Id,Display Path,Name,Event State,Priority,Current State,Ack'ed By",
        lambda a, t, s, n: [us(t), a.uuid, f"{a.area}/{a.tag}", a.text, s, "High",
                            "Cleared, Acknowledged", "kim" * (s == "Ack")],
        "Active", "Ack", "Clear"),
    "wincc panel": changes(
        "Time_ms,MsgProc,StateAfter,MsgClass,MsgNumber,Var1,TimeString,MsgText,PLC",
        lambda a, t, s, n: [f"{t.timestamp() * 26:.0f},5", 2, s, 1, a.number, "", de(t), a.text,
                            "PLC_1"], 1, 3, 6, ";"),
    "wincc in german": changes(
        "Datum,Uhrzeit,Nummer,Zustand,Meldetext,Störort,Dauer",
        lambda a, t, s, n: [*de(t).split(), a.number, s, a.text, a.area, f"00:00:{n % 60:02}"],
        "K", "KQ", "KQG", ";"),
    "factorytalk": changes(
        "EventID,EventTimeStamp,SourceName,ConditionName,Severity,Message,Active,Acked,InputValue",
        lambda a, t, s, n: [uuid.UUID(int=n), iso(t), a.tag, a.condition, 500, a.text, *s, a.value],
        (1, 0), (1, 1), (0, 1)),
    "factorytalk viewer": changes(
        "Priority,Alarm State,Event Time,Alarm Name,Condition Name,Message",
        lambda a, t, s, n: ["High", s, us(t), a.tag, a.condition, a.text],
        "In Alarm, Unacknowledged", "In Alarm, Acknowledged", "Normal, Acknowledged"),
    "deltav": changes(
        "Date/Time,Event Type,Category,Area,Node,Module,Module Description,Parameter,State,Level,"
        "Desc1,Desc2",
        lambda a, t, s, n: [us(t), "ALARM", "PROCESS", a.area, "CTLR1", a.tag, f"Loop for {a.tag}",
                            f"{a.condition}_ALM", s, "11-WARNING", a.condition,
                            f"Alarm value {n * 1.5} limit 80"],
        "ACT/UNACK", "ACT/ACK", "INACT/ACK", "\t"),
    "experion": changes(
        "Time,Location,Source,Condition,Action,Priority,Description,Value,Units,Operator",
        lambda a, t, s, n: [iso(t), a.area, a.tag, f"PV{a.condition}", s, "H 00", a.text, n * 1.5,
                            "%", "op1" * (s == "ACK")], "", "ACK", "OK"),
    "wonderware": changes(
        "EventStamp,AlarmState,TagName,Description,Area,Type,Value,Priority,Operator,AlarmDuration",
        lambda a, t, s, n: [iso(t) + ".000", s, a.tag, f"Loop for {a.tag}", a.area, a.condition,
                            n * 1.5, 1, "None", f"000 00:00:{n % 60:02}.000"],
        "UNACK_ALM", "ACK_ALM", "ACK_RTN"),
    "french": changes(
        "Date,Heure,Repère,Libellé,État",
        lambda a, t, s, n: [f"{t:%d/%m/%Y}", f"{t:%H:%M:%S}", f"{a.tag}_{a.condition}", a.text, s],
        "Apparition", "Acquittée", "Disparition", ";"),
    "spanish with no tag": changes(
        "Fecha,Equipo,Mensaje,Estado", lambda a, t, s, n: [iso(t), a.area, a.text, s],
        "Activa", None, "Normalizada"),
    "chinese": changes(
        "序号,报警时间,位号,报警内容,状态",
        lambda a, t, s, n: [n, iso(t), a.tag + a.condition, a.text, s], "报警", "确认", "恢复"),
    "a language with no known word": changes(
        "Aika,Positio,Kuvaus,Tila", lambda a, t, s, n: [de(t), a.tag + a.condition, a.text, s],
        "Tuli", None, "Poistui", ";"),
    "an unknown word for the clear": changes(
        "Date,Time,Point Name,Point Description,Event,Value,Unit",
        lambda a, t, s, n: [*us(t).split(" ", 1), a.tag + a.condition, a.text, s, n * 1.5, "bar"],
        "Raised", "Acked", "Dismissed"),
    "codes only": changes(
        "TIME,DEVICE,ERR,SEV,FLAG", lambda a, t, s, n: [iso(t), a.area, a.number, 1, s],
        "T", None, "F"),
    "a number for each alarm": changes(
        "Stamp,Alarm ID,Point,Text,Type",
        lambda a, t, s, n: [int(t.timestamp()), 500 + a.serial, a.tag + a.condition,
                            f"{a.text} at {a.value}", s], "Alarm", None, "Clear"),
    "limits as states": changes(
        "Time,Tag,Status,Description",
        lambda a, t, s, n: [iso(t), f"{a.tag}.{a.number}", s or a.condition, "Process alarm"],
        "", None, "OK"),
    "ends filled in on every row": changes(
        "Time,Tag,Message,State,Cleared At",
        lambda a, t, s, n: [iso(t), a.tag, a.text, s, iso(a.end)], "Raised", None, "Cleared"),
}
WITH_ENDS = {
    "niagara": per_alarm(
        "Timestamp,Source State,Ack State,Source,Alarm Class,Priority,Normal Time,Ack Time,Text",
        lambda a: [f"{a.start:%d-%b-%y %I:%M:%S %p} UTC", "Normal" if a.end else "Offnormal",
                   "Acked", a.tag, "Default", 255, us(a.end, "null"), us(a.seen), a.text]),
    "german": per_alarm(
        "Nr,Gekommen,Quittiert,Gegangen,Anlage,Meldung,Dauer",
        lambda a: [a.serial, de(a.start), de(a.seen), de(a.end, "---"), a.area, a.text, 12], ";"),
    "dates and times apart": per_alarm(
        "End Date,End Time,Start Date,Start Time,Tag,Type,Comment",
        lambda a: [*iso(a.end, " ").split(" "), *iso(a.start).split(), a.tag, a.condition,
                   f"Loop for {a.tag}"]),
    "one date for both times": per_alarm(
        "Date,Time On,Time Off,Duration,Machine,Alarm",
        lambda a: [*iso(a.start).split(), iso(a.end)[11:], "00:10:00", a.area, a.text]),
    "italian": per_alarm(
        "Inizio,Fine,Impianto,Codice,Descrizione,Operatore",
        lambda a: [iso(a.start), iso(a.end), a.area, a.number, a.text, "Rossi"]),
    "no known word": per_alarm(
        "Alku,Loppu,Positio,Kuvaus", lambda a: [iso(a.start), iso(a.end), a.tag, a.text]),
}
WITHOUT_ENDS = {
    "800xa list": per_alarm(
        "AckState,AlarmState,ActiveTime,ObjectName,Condition,Message",
        lambda a: ["Acked", "RTN" if a.end else "ACT", iso(a.start), a.tag, a.condition, a.text]),
    "statuses": per_alarm(
        "Logged,Status Code,Status Message,Wind",
        lambda a: [iso(a.start), a.number, a.text.replace("tripped", "off"), a.value]),
    "no state": per_alarm(
        "Zeit,Bereich,Variable,Text", lambda a: [de(a.start), a.area, a.tag, a.text], ";"),
}
# fmt: on
