"""A growing log is read once, through half-written lines, rotation and restarts."""

import gzip
import json
import os
import random
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from agent.errors import SituateError
from streams.sources.files.roles.mapping import FileMapping
from streams.sources.tail import reading as pace
from streams.sources.tail import series, source
from streams.sources.tail.source import FollowedFile

HEADER = "time,asset,text\n"
LOG = Path("alarms.csv")


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(pace, "GRACE_SECONDS", 0)
    monkeypatch.setattr(pace, "WAIT_SECONDS", 0)
    monkeypatch.setattr(series, "LOOK_SECONDS", 0)


def rows(*texts):
    return "".join(f"2026-03-02T10:15:00Z,pump7,{text}\n" for text in texts)


def add(text, path=LOG):
    with Path(path).open("ab") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


class Follower:
    """Keeps the memory as the store would."""

    def __init__(self, path=LOG, **mapping):
        self.source, self.memory = FollowedFile(Path(path), FileMapping(**mapping)), {}
        self.readings, self.records, self.history, self.gaps = None, [], [], []

    def stop(self):
        if self.readings:
            self.readings.close()
        self.readings = None

    def news(self):
        """Read until nothing more comes, and return the live texts and problems."""
        self.readings, idle, news = self.readings or self.source.read(dict(self.memory)), 0, []
        while idle < 3:
            try:
                reading = next(self.readings)
            except SituateError:
                self.readings = None
                raise
            changed = json.loads(json.dumps(self.memory | dict(reading.remember)))
            self.memory = {key: value for key, value in changed.items() if value is not None}
            idle = 0 if reading.remember else idle + 1
            self.records += reading.records
            self.gaps += filter(None, [reading.gap])
            (self.history if reading.history else news).extend(
                one.problem.cause if one.problem else getattr(one.event, "text", one.event.type)
                for one in reading.records
            )
        return news


@pytest.fixture
def follower():
    made = []
    yield lambda *path, **mapping: made.append(Follower(*path, **mapping)) or made[-1]
    for one in made:
        one.stop()


@pytest.fixture
def log(follower):
    add(HEADER + rows("old"))
    started = follower()
    assert (started.news(), started.history) == ([], ["old"])
    return started


def test_a_row_that_was_half_written_at_the_start_is_news(follower):
    add(HEADER + rows("old") + rows("pump tripped")[:-5])
    log = follower()
    assert log.news() == []
    log.stop()
    add("pped\n")
    assert (log.news(), log.history) == (["pump tripped"], ["old"])
    assert log.records[-1].position == 3


def test_what_is_written_while_stopped_is_news(log):
    log.stop()
    add(rows("a", "b"))
    assert log.news() == ["a", "b"]


def test_a_log_that_does_not_exist_yet_is_down_and_then_has_no_history(follower):
    log = follower()
    with pytest.raises(SituateError, match=r"alarms\.csv cannot be read: No such file"):
        log.news()
    add(HEADER + rows("first"))
    assert (log.news(), log.gaps) == (["first"], [])


def test_a_quoted_cell_waits_for_its_other_lines_across_a_restart(log):
    add(rows("a", '"first line'))
    assert log.news() == ["a"]
    log.stop()
    add('second, line"\n')
    assert log.news() == ["first line\nsecond, line"]


def test_a_stray_quote_holds_its_row_only_until_the_next_or_for_a_while(log, monkeypatch):
    add(rows('"A pump', "b"))
    assert log.news() == ['"A pump', "b"]
    add(rows('"C pump'))
    assert log.news() == []
    monkeypatch.setattr(pace, "QUOTE_SECONDS", 0)
    assert log.news() == ['"C pump']


def renamed():
    LOG.rename("alarms.csv.1")


def copied_and_emptied():
    shutil.copy(LOG, "alarms-20260302.csv")
    LOG.write_text("")


@pytest.mark.parametrize("rotate", [renamed, copied_and_emptied])
@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize("header", [HEADER, ""])
def test_rotation_loses_and_doubles_nothing(log, rotate, running, header):
    if not running:
        log.stop()
    add(rows("before"))
    rotate()
    add(header + rows("after, with more bytes than the old file had".replace(",", ""), "x" * 99))
    assert [text[:6] for text in log.news()] == ["before", "after ", "xxxxxx"]
    log.stop()
    assert (log.news(), log.gaps) == ([], [])


def test_a_writer_may_go_on_with_the_renamed_file_until_it_uses_the_new_one(log):
    renamed()
    LOG.touch()
    assert log.news() == []
    add(rows("late"), "alarms.csv.1")
    add("asset,text,time\npump7,new order,2026-03-02T10:15:00Z\n")
    assert log.news() == ["late", "new order"]


def test_several_rotations_while_stopped_are_read_in_order_and_other_logs_are_not(log):
    log.stop()
    add(rows("a"))
    LOG.rename("alarms.csv.2")
    for age, (name, text) in enumerate(
        [("alarms.csv.3", "ancient"), ("alarms.csv.2", "b"), ("alarms.csv.1", "c"), (LOG, "d")]
    ):
        add(HEADER + rows(text), name)
        os.utime(name, (age, age))
    add(HEADER + rows("another log"), "alarms_unit2.csv")
    assert log.news() == ["a", "b", "c", "d"]


def test_a_log_that_is_replaced_by_a_longer_copy_is_not_read_again(log):
    add(LOG.read_text() + rows("new"), "draft")
    Path("draft").replace(LOG)
    assert log.news() == ["new"]


def test_a_file_that_vanished_while_stopped_is_a_gap(log):
    log.stop()
    LOG.unlink()
    add(HEADER + rows("new"))
    assert (log.news(), len(log.gaps)) == (["new"], 1)


def test_a_file_that_was_read_to_its_end_before_it_vanished_is_no_gap(log):
    add(rows("last"))
    LOG.unlink()
    with pytest.raises(SituateError, match="No such file"):
        log.news()
    add(HEADER + rows("new"))
    assert (log.news(), log.gaps, log.records[1].event.text) == (["new"], [], "last")


def test_bad_rows_are_rejects_and_stop_nothing(log):
    add("cut short\n" + "yesterday,pump7,x\n" + "x" * 3_000_000 + "\n")
    add(rows("Öl").encode("cp1252") + rows("good").encode())
    assert sorted(log.news()) == [
        "bad_encoding",
        "good",
        "invalid",
        "invalid",
        "too_large",
        "\ufffdl",
    ]
    log.stop()
    assert log.news() == []


def test_columns_that_do_not_fit_stop_the_source_and_lose_nothing(follower):
    add("When,Tag,Message\n")
    log = follower()
    log.news()
    add(rows("tripped"))
    with pytest.raises(SituateError, match="has no column for: time, asset, text"):
        log.news()
    mended = follower(columns={"time": "When", "asset": "Tag", "text": "Message"})
    mended.memory = log.memory
    assert mended.news() == ["tripped"]


def test_the_order_of_dates_is_settled_by_all_the_history_and_remembered(follower, monkeypatch):
    for module in (source, pace):
        monkeypatch.setattr(module, "CHUNK", 2000)
    add(HEADER + "01/02/2026 10:00,a,x\n" * 300 + "13/02/2026 10:00,a,x\n")
    log = follower()
    log.news()
    log.stop()
    add("01/03/2026 10:00,a,y\n")
    assert (log.news(), set(log.history)) == (["y"], {"x"})
    assert log.records[-1].event.time.month == 3


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_a_windows_log_is_resumed_in_the_middle(follower, encoding):
    whole = ("Alarm export\n" + HEADER + rows("Öl", "Tür")).replace("\n", "\r\n").encode(encoding)
    add(whole[:-7])
    log = follower(encoding=encoding)
    log.news()
    log.stop()
    add(whole[-7:])
    assert (log.news(), log.history) == (["Tür"], ["Öl"])


def test_json_lines_are_followed_too(follower):
    line = '{"time": "2026-03-02T10:15:00Z", "asset": "a", "text": "%s"}\n'
    add(line % "old", "events.jsonl")
    log = follower("events.jsonl")
    log.news()
    add("{broken\n" + line % "new" + line[:20], "events.jsonl")
    assert (log.news(), log.history) == (["bad_json", "new"], ["old"])


def test_an_alarm_that_is_raised_and_cleared_in_one_second_ends_across_a_restart(follower):
    add("time,asset,text,key,state\n")
    log = follower(columns={"state": "state"})
    for state in ("on", "off", "on"):
        log.news()
        log.stop()
        add(rows(f"high,k,{state}"))
    log.news()
    first, _, ending, again = (record.event for record in log.records)
    assert ending.incident == first.id != again.id


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_log_that_is_filled_with_zeros_in_advance_is_read_as_it_is_written(follower, encoding):
    LOG.write_bytes(bytes(100_000))
    with LOG.open("r+b", buffering=0) as file:
        file.write((HEADER + rows("old")).encode(encoding))
        log = follower(encoding=encoding)
        assert (log.news(), log.history) == ([], ["old"])
        for text in "ab":
            file.write(rows(text).encode(encoding))
            assert log.news() == [text]
            log.stop()
    assert (log.news(), log.gaps) == ([], [])


def test_a_log_that_writes_the_newline_before_each_row_is_not_a_row_behind(follower):
    add("time,asset,text,key,state")
    log = follower(columns={"state": "state"})
    log.news()
    for row, news in (("high,k,on", "high"), ("high,j,off", "clear"), ("high,k,?", "invalid")):
        add("\r\n" + rows(row).rstrip())
        assert log.news() == [news]
        log.stop()
        assert log.news() == []


def test_a_row_that_stays_unfinished_is_told_but_clears_nothing(follower, monkeypatch):
    monkeypatch.setattr(pace, "QUOTE_SECONDS", 0)
    add("time,asset,state,key,text\n")
    log = follower(columns={"state": "state"})
    log.news()
    add(rows("on,k,fire").rstrip())
    assert log.news() == ["fire"]
    add(" in the hall\n" + rows("off,k1").rstrip() + ",")
    assert log.news() == ["fire in the hall"]


def written(name, text):
    """Give the file a time that is later than any before, however coarse the system's clock."""
    add(text, name)
    os.utime(name, ns=(now := time.time_ns(), now))
    time.sleep(0.005)


@pytest.mark.parametrize("given", ["alarms-*.csv", "alarms-{}.csv"])
@pytest.mark.parametrize("days", [("2026-12-31", "2027-01-01"), ("31122026", "01012027")])
@pytest.mark.parametrize("running", [True, False])
def test_a_log_that_gets_a_new_name_each_day_is_followed(follower, given, days, running):
    today, tomorrow = (f"alarms-{day}.csv" for day in days)
    written(today.replace("31", "30"), HEADER + rows("yesterday"))
    written(today, HEADER + rows("old"))
    log = follower(given.format(days[0]))
    assert (log.news(), log.history) == ([], ["old"])
    if not running:
        log.stop()
    written(today, rows("a"))
    written(tomorrow, HEADER + rows("b"))
    written("alarms_unit2.csv", HEADER + rows("another log"))
    assert log.news() == ["a", "b"]
    written(today, rows("late"))
    assert log.news() == ["late"]
    log.stop()
    Path(today).unlink()
    written(tomorrow, rows("c"))
    assert (log.news(), log.history) == (["c"], ["old"])


def test_a_series_may_start_with_no_file(follower):
    log = follower("alarms-*.csv")
    with pytest.raises(SituateError, match="No such file"):
        log.news()
    written("alarms-monday.csv", HEADER + rows("first"))
    assert (log.news(), log.gaps) == (["first"], [])


def rotate(how, keep=9, pack_from=9):
    """Do as logrotate does."""
    for number in range(9, 0, -1):
        for old in Path().glob(f"alarms.csv.{number}*"):
            new = old.rename(old.name.replace(str(number), str(number + 1)))
            if number >= keep:
                new.unlink()
            elif number + 1 >= pack_from and new.suffix != ".gz":
                Path(f"{new}.gz").write_bytes(gzip.compress(new.read_bytes()))
                shutil.copystat(new, f"{new}.gz")
                new.unlink()
    if how == "copy":
        shutil.copy2(LOG, "alarms.csv.1")
        LOG.write_text("")
    else:
        renamed()
    written(LOG, HEADER)


@pytest.mark.parametrize("how", ["copy", "rename"])
@pytest.mark.parametrize("start", [HEADER, HEADER + rows("old")], ids=["header", "rows"])
@pytest.mark.parametrize("oldest", [{}, {"keep": 1}, {"pack_from": 2}], ids=str)
def test_after_two_rotations_each_row_is_read_or_is_in_a_gap(follower, how, start, oldest):
    written(LOG, start)
    log = follower()
    log.news()
    log.stop()
    for text in "ab":
        written(LOG, rows(text))
        rotate(how, **oldest)
    written(LOG, rows("c"))
    assert log.news() == (["b", "c"] if oldest else ["a", "b", "c"])
    if start != HEADER or "keep" not in oldest:  # A deleted file leaves no trace of its rows.
        assert len(log.gaps) == len(oldest)


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_rows_rotations_and_stops_loses_and_doubles_nothing(follower, seed):
    chance, wanted, read = random.Random(seed), [], []
    how = chance.choice(["copy", "rename"])
    written(LOG, HEADER)
    log = follower()
    log.news()
    for _ in range(4):
        if chance.random() < 0.7:
            log.stop()
        for _ in range(chance.randrange(5)):
            if chance.random() < 0.4:
                rotate(how)
            else:
                wanted.append(f"row {len(wanted)}")
                written(LOG, rows(wanted[-1]))
        read += log.news()
    assert (read, log.gaps) == (wanted, [])


def test_a_rows_arrival_settles_its_date_and_its_hour(follower):
    arrival = datetime(2026, 10, 25, 0, 31, tzinfo=UTC).timestamp()
    add(HEADER)
    log = follower(timezone="Europe/Berlin")
    log.news()
    for row, seconds in (("2026-10-25 02:30", 0), ("2026-10-25 02:30", 3600), ("02/11/2026", 7e5)):
        log.stop()
        add(f"{row},pump7,tripped\n")
        os.utime(LOG, (arrival + seconds,) * 2)
        log.news()
    times = [f"{record.event.time:%m-%d %H:%M}" for record in log.records]
    assert times == ["10-25 00:30", "10-25 01:30", "11-01 23:00"]
