import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from hypothesis import example, given
from hypothesis import strategies as st

from agent.episodes.episode import Episode, News, Rank
from agent.messages.inbox import Inbox, Memory
from agent.messages.message import Item, UpsetBrief
from agent.messages.routes import Route
from agent.messages.writing import Advice, LastTime, Writer
from agent.naming import AlarmName

START = datetime(2025, 5, 6, 8, 2, tzinfo=UTC)
NOW, CONSOLE = START + timedelta(minutes=5), "https://console.example/"
WRITER = Writer(CONSOLE, ZoneInfo("Europe/Paris"))


def item(number, asset="east/pump1", text="offline", rank=Rank.ALERT, **more):
    own = (number, f"k{number}", asset, text, "i", "routine", START, START, START, rank, rank)
    episode = Episode(*own, raises=1, open=1)._replace(**more)
    return Item(News(START, "start", number, episode.kind, "i", rank, number), episode)


def letter(*items, writer=WRITER, upset=None, **notes):
    inbox, advice = Inbox(Route(), Memory()), {k: Advice(None, note) for k, note in notes.items()}
    for one in items:
        inbox.hear(*one)
    upsets = {one.episode.number: upset for one in items if upset}
    return writer.message(inbox.message(NOW, lambda _: upsets), lambda *_: advice)


def test_an_upset_is_one_item_and_a_danger_in_it_stands_apart():
    first = [AlarmName("t21", "144", "pitch fault", "high")]
    upset = UpsetBrief(
        "u-1", "t21", START, 12, 64, first, "pitch battery", [START - timedelta(9)], "New battery."
    )
    alarms = [item(n, "t21", "stop", Rank.REVIEW, key="144", priority="high") for n in range(1, 13)]
    title, body, *_ = letter(*alarms, item(13, "t21", "smoke", Rank.NEVER_QUIET), upset=upset)
    assert title == "ALERT t21: smoke (and 1 more)"
    assert body.split("\n\n")[1].splitlines() == [
        'HIGH upset on t21, like "pitch battery"',
        "Since 10:02 CEST, in routine, 64 alarms of 12 kinds.",
        "First out: code 144: pitch fault.",
        'Looks like "pitch battery", as on 27 Apr 2025.',
        "Last time: New battery.",
        f"{CONSOLE}#/upset?id=u-1",
    ]


def test_a_message_has_the_worst_first_with_counts_the_mode_notes_and_links():
    title, body, *_ = letter(
        item(1, "west/fan", "belt slipping", Rank.REVIEW, open=0, last_loud=NOW),
        item(2, raises=123),
        item(3, "east/tank", "level low", expected=True, open=0),
        item(4, "west/boiler", "gas leak", Rank.NEVER_QUIET),
        item(5, "east/pump2", acknowledged_at=NOW, acknowledged_by="bo"),
        k2=LastTime("Reset the breaker.", START - timedelta(days=9), "ana"),
        k5=LastTime("New seal.", START, similar="pump stopped"),
    )
    assert title == "ALERT west/boiler: gas leak (and 4 more)"
    assert body.splitlines() == [
        "At 10:02 CEST, in routine, still open.",
        f"{CONSOLE}#/alarms/4",
        "",
        "ALERT east/pump1: offline",
        "123 times since 10:02 CEST, in routine, still open.",
        "Last time (ana, 27 Apr 2025): Reset the breaker.",
        f"{CONSOLE}#/alarms/2",
        "",
        "ALERT east/pump2: offline",
        "At 10:02 CEST, in routine, still open, bo has it.",
        'For a similar alarm, "pump stopped" (6 May 2025): New seal.',
        f"{CONSOLE}#/alarms/5",
        "",
        "ALARM west/fan: belt slipping",
        "At 10:02 CEST, in routine, cleared at 10:07 CEST.",
        f"{CONSOLE}#/alarms/1",
        "",
        "NOW EXPECTED east/tank: level low",
        "At 10:02 CEST.",
        f"{CONSOLE}#/alarms/3",
    ]


def test_a_flood_is_one_summary_that_says_how_many_more_there_are():
    flood = [item(n, rank=Rank.ALERT if n % 100 == 0 else Rank.REVIEW) for n in range(1, 5001)]
    title, body, *_ = letter(*flood, item(5001, text="gas leak", rank=Rank.NEVER_QUIET))
    assert title == "ALERT east/pump1: gas leak (and 5,000 more)"
    assert body.endswith(f"4,976 more\n\n{CONSOLE}#/alarms")


@given(st.integers(140, 1500), st.integers(1, 30), st.text(min_size=1, max_size=300))
def test_any_message_fits_and_keeps_its_action_its_count_and_its_link(most, count, text):
    def fits(one):
        return len(f"{one.title}\r\n{one.body}".encode()) <= most

    items = [item(n, f"east/{'pump' * 30}", f"leak {text}") for n in range(1, count + 1)]
    written = letter(*items, writer=Writer(CONSOLE, fits=fits), k1=LastTime(text, START))
    assert fits(written)
    assert re.match(r"ALERT .*pump: leak", written.title)
    assert count == 1 or written.title.endswith(f"(and {count - 1} more)")
    assert f"{CONSOLE}#/alarms/1" in written.body


@given(st.text(st.sampled_from("<>@*_`~|[]()\\#&;:/=?!\r\n\x00\x85\u2028\u202e a1"), max_size=40))
@example("<!channel> @all [a](https://b) &lt; **x** __y__ =?utf-8?q?=0A?=\r\nBcc: c\n\n# d")
def test_other_peoples_text_adds_no_line_markup_mention_or_link(text):
    def written(words):
        own = {"mode": words, "acknowledged_by": words, "acknowledged_at": NOW}
        note = LastTime(words, START, words, words)
        title, body, *_ = letter(item(1, f"a{words.replace('/', '')}/b", words, **own), k1=note)
        return f"{title}\n{body}".removesuffix(f"{CONSOLE}#/alarms/1")

    shown = written(text)
    # A headline that is too long for the title is given again in full.
    assert len(shown.splitlines()) - len(written("plain").splitlines()) in (0, 1)
    assert all(line.startswith(("ALERT ", "At ", "For a similar")) for line in shown.splitlines())
    assert shown.replace("\n", "").isprintable()
    assert not re.search(r"[<>@*`~|\[\]\\]|\b_|_\b|://|=\?|&#?\w+;|#\D", shown)


def test_an_upset_is_as_bad_as_its_worst_alarm_though_an_earlier_message_had_that():
    worst = item(20, "t21", "overspeed", Rank.REVIEW, key="7", priority="high").episode
    upset = UpsetBrief("u-1", "t21", START, 12, 64, [AlarmName("t21", "1", "stop", "low")])
    alarms = [item(n, "t21", "stop", Rank.REVIEW, priority="low") for n in range(1, 4)]
    title, body, *_ = letter(*alarms, upset=upset._replace(worst=worst))
    assert (title, "Worst: HIGH code 7: overspeed." in body) == ("HIGH upset on t21: stop", True)
