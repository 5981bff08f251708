"""What can be reported in the simulated plant, how often, and what it means in each mode.

All of it is invented. Most conditions occur in every mode, and many mean something different in
each: that is the problem that Situate exists for.
"""

from dataclasses import dataclass

from agent.priorities import Priority

MODES = ("routine", "shutdown", "startup")

EQUIPMENT = {"pump": 7, "compressor": 2, "exchanger": 3, "vessel": 2, "valve": 4, "fan": 2}


@dataclass(frozen=True)
class Condition:
    """One thing that happens to one type of equipment. Each triple follows the order of MODES."""

    equipment: str
    frequency: tuple[float, float, float]
    needs_attention: tuple[float, float, float]
    wordings: tuple[str, ...]
    ongoing: bool = False
    priority: Priority = "medium"


ALWAYS = (1.0, 1.0, 1.0)
NEVER = (0.0, 0.0, 0.0)
WHEN_RUNNING = (1.0, 0.0, 1.0)
IN_ROUTINE = (1.0, 0.0, 0.0)
WHEN_STOPPED = (0.0, 1.0, 0.0)

# fmt: off
CONDITIONS = (
    # A fault in production, and the plain result of stopping the unit.
    Condition("pump", (4, 14, 3), WHEN_RUNNING,
              ("pump offline", "pump offline", "pump stopped", "pump not running"), ongoing=True,
              priority="high"),
    Condition("pump", (3, 8, 7), IN_ROUTINE,
              ("low discharge pressure", "discharge pressure low at {n} kPa", "low flow")),
    Condition("compressor", (1, 5, 1), WHEN_RUNNING,
              ("compressor offline", "compressor stopped"), ongoing=True, priority="high"),
    Condition("fan", (2, 4, 1), WHEN_RUNNING, ("fan offline", "fan stopped"), ongoing=True),
    Condition("exchanger", (2, 5, 8), IN_ROUTINE,
              ("outlet temperature low", "outlet temperature {n} C below setpoint")),
    Condition("vessel", (2, 5, 4), IN_ROUTINE, ("level low", "level low at {n} mm")),
    Condition("valve", (1, 4, 6), IN_ROUTINE,
              ("controller in manual", "valve on manual override"), ongoing=True, priority="low"),
    Condition("vessel", (0.5, 4, 1), WHEN_RUNNING,
              ("transmitter signal lost", "no signal from transmitter")),
    # Usual while a unit comes up.
    Condition("compressor", (1, 0, 8), IN_ROUTINE,
              ("recycle valve open", "anti-surge valve cycling")),
    Condition("valve", (2, 0, 8), IN_ROUTINE,
              ("flow unsteady", "flow swinging around setpoint"), priority="low"),
    Condition("exchanger", (0.8, 0.3, 6), IN_ROUTINE,
              ("warm-up line open", "steam trap venting during warm-up"), priority="low"),
    # Usual in production, and alarming when people are working inside the unit.
    Condition("pump", (10, 1.5, 6), WHEN_STOPPED,
              ("standby pump started", "duty changeover, pump started"), priority="low"),
    Condition("vessel", (7, 1.5, 3), WHEN_STOPPED,
              ("level rising on transfer", "transfer started, level rising"), priority="low"),
    Condition("fan", (6, 1.5, 3), WHEN_STOPPED, ("fan started on auto", "fan speed stepped up"),
              priority="low"),
    # Housekeeping.
    Condition("pump", (9, 2, 2), NEVER,
              ("lube oil topped up", "bearing greased", "strainer cleaned"), priority="low"),
    Condition("exchanger", (8, 0.5, 1), NEVER,
              ("backwash cycle complete", "backwash cycle took {n} s"), priority="low"),
    Condition("valve", (6, 2, 2), NEVER, ("analyser calibration complete", "stroke test passed"),
              priority="low"),
    Condition("vessel", (0.6, 7, 0.5), NEVER,
              ("isolated under permit", "blind fitted under permit", "drained and purged"),
              priority="low"),
    Condition("exchanger", (0.5, 4, 1), NEVER, ("scaffold erected", "lagging removed"),
              priority="low"),
    # Engineers disagree about these while the unit runs.
    Condition("valve", (0.6, 1, 0.6), (0.6, 0.0, 0.6),
              ("gland weeping slightly", "slow to respond"), priority="low"),
    Condition("fan", (0.6, 0.3, 0.5), (0.7, 1.0, 0.7), ("belt squealing", "guard rattling"),
              priority="low"),
    # Faults in any mode.
    Condition("pump", (4, 0.4, 3), ALWAYS,
              ("high vibration", "bearing temperature high at {n} C", "bearing noisy")),
    Condition("pump", (2, 1.5, 2), ALWAYS,
              ("seal leaking", "oil leak under pump", "pump offline, seal leaking"),
              priority="high"),
    Condition("compressor", (2, 0.3, 2), ALWAYS,
              ("tripped on overload", "motor current high at {n} A"), priority="high"),
    Condition("valve", (1.5, 2, 2), ALWAYS, ("valve stuck", "isolation valve passing")),
    Condition("vessel", (1, 2, 1.5), ALWAYS,
              ("relief valve lifted", "pressure high at {n} kPa", "corrosion found on nozzle"),
              priority="high"),
    Condition("compressor", (0.4, 0.8, 0.6), ALWAYS,
              ("gas leak at flange", "smoke from motor", "compressor offline, smell of burning"),
              priority="urgent"),
)
# fmt: on

REMARKS = (
    *[""] * 5,
    " on local panel",
    " since last round",
    ", seen in control room",
    ", reported by operator",
    " on night shift",
    ", confirmed in field",
    " again",
)

# No history has these reports, so they exercise the novelty guard.
SURPRISES = (
    "wasps nesting inside junction box",
    "forklift clipped pipe support",
    "foundation grout crumbling",
    "unlabelled hose tied into drain",
    "icicles hanging over walkway",
    "cable tray sagging badly",
    "rainwater pooling beneath switchgear",
    "earthing strap missing",
)
