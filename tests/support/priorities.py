"""A turbine whose alarms have codes, priorities and all the same text."""

from tests.support.web import at

# The text is doubtful enough for a review, in a store that knows the usual cases too.
TURBINE, WORDS = "farm/t22", "filter changed, reason withheld"
# In the order in which they are raised. Code 40 has no priority.
RAISED = {"10": "low", "20": "critical", "30": "warning", "40": None, "50": "H 00", "60": "minor"}
# The most urgent first, and among equals the newest or the oldest.
NEWEST_BY_PRIORITY = ["20", "50", "40", "30", "60", "10"]
OLDEST_BY_PRIORITY = ["20", "50", "30", "40", "10", "60"]


def coded(code, priority, id=None, **more):
    alarm = {"id": id or f"i{code}", "time": at(), "asset": TURBINE, "key": code, "text": WORDS}
    return alarm | {"ongoing": True, "fields": {"priority": priority} if priority else {}} | more


def trip(**more):
    return [
        coded(code, priority, time=at(minutes=place - 10), **more)
        for place, (code, priority) in enumerate(RAISED.items())
    ]


def codes(items):
    return [one.get("decision", one)["key"] for one in items]


# An asset, a key and a text, with the tag that people are shown.
TAGS = [
    ("unit2/pump7", "XA-217", "pump offline", "XA-217"),
    ("unit2/pump7", None, "pump offline", None),
    ("unit2/XA-217", "XA-217", "pump offline", None),
    ("U2/PUMP7", "u2-pump7", "pump offline", None),
    ("unit2/pump7", "XA-217", "XA-217: pump offline", None),
    ("unit2/FIC101", "FIC101 PVHI", "PVHI flow high", None),
    ("unit2/pump7", "XA-21", "XA-217 pump offline", "XA-21"),
    ("unit2/pump7", "XA-217", "a long preamble " * 5 + "XA-217", "XA-217"),
    ("farm/22", "22", "stopped for 22 s", "code 22"),
    ("farm/22", "144", "Code 144: pitch fault", None),
    ("farm/22", "144", "144", None),
    ("Kühler/1", "KÜHLER", "zu warm", None),
    ("泵房", "温度高", "报警", "温度高"),
    ("db/1", "am-0123456789abcdef", "disk full", None),
    ("db/1", "123E4567-e89b-12d3-a456-426614174000", "disk full", None),
    ("db/1", "10BAC10CE101", "disk full", "10BAC10CE101"),
    ("pump7", "opcua/dcs/nsu=http://plant/ua;s=XA217.Trip", "offline", "XA217.Trip"),
    ("pump7", "opcua/dcs/nsu=urn:plant;s=Pump7.Offline", "Offline: it has stopped", None),
    ("pump7", "opcua/dcs/nsu=urn:plant;i=5012", "offline", None),
]
