"""Simulated turbine trips, as events."""

from agent.upsets.finding import upset_id
from situate.demo.trips import TRIPS, TURBINES, trip

OIL, FUEL = TRIPS
ONE, TWO = TURBINES


def tripped(time, cause=OIL, turbine=ONE, clears=True):
    """Return the trip's id as an upset, and its events."""
    alarms = trip(turbine, cause, time, seed=1)
    events = [one.incident() for one in alarms] + [one.clear() for one in alarms] * clears
    return upset_id(turbine, time), sorted(events, key=lambda one: one["time"])


def named(upset, name, time, **more):
    return {"type": "diagnosis", "upset": upset, "name": name, "time": str(time)} | more
