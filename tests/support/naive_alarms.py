"""A slow model of episodes and their news. It looks at each minute, and shares no code."""

import random
from typing import NamedTuple


class Raise(NamedTuple):
    id: str
    minute: int
    kind: str
    rank: int  # 1 is a review, 2 an alert, and 3 meets a `never_quiet` rule.
    until: int | None  # A one-off ends in its own minute, and None never clears.


def random_history(seed, ranks=(1, 1, 1, 1, 2, 3)):
    """Raises and clears are in even minutes, so none falls on the instant of a timer."""
    draw, minute, raises = random.Random(seed), 0, []
    for number in range(draw.randint(5, 50)):
        minute += draw.choice(
            [2, 2, 2, 2, 4, 6, 12, 14, 16, 40, 40, 1500][: 11 + (number % 9 == 8)]
        )
        lasts = draw.choice([0, 0, 2, 2, 4, 10, 14, 16, 30, 90, 2, 4, 6, None])
        until = None if lasts is None else minute + lasts
        raises.append(Raise(f"i{number}", minute, draw.choice("abc"), draw.choice(ranks), until))
    return raises


def naive_news(raises, window=15):
    """Return (minute, kind, sort, rank) for all the news."""
    news = []
    for kind in "abc":
        own, episode, stuck_at = [one for one in raises if one.kind == kind], [], -1
        arrivals = {one.minute: one for one in own}
        for minute in range(raises[-1].minute + 200):
            if not episode and minute not in arrivals:
                continue
            is_open = any(one.until is None or one.until > minute for one in episode)
            if episode and not is_open and minute - max(one.until for one in episode) >= window:
                episode = []
            worst = max((one.rank for one in episode), default=0)
            back = minute - window
            if back in arrivals and back > stuck_at and _stuck(episode, back, minute):
                news.append((minute, kind, "stuck", worst))
                stuck_at = minute
            if new := arrivals.get(minute):
                if episode and minute - episode[-1].minute > 24 * 60:
                    episode, worst = [], 0
                if new.rank > worst:
                    news.append((minute, kind, "rise" if episode else "start", new.rank))
                episode.append(new)
    return sorted(news)


def _stuck(episode, back, now):
    """A clear comes before a raise of the same minute."""

    def held_over(minute):
        return any(o.minute < minute and (o.until is None or o.until > minute) for o in episode)

    came_back = episode and episode[0].minute < back and not held_over(back)
    return came_back and all(held_over(minute) for minute in range(back + 1, now + 1))
