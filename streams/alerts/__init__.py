"""Alertmanager's alerts in, and pages out to Alertmanager and to webhooks."""

# Every alert that Situate sends has this label, and none that has it is taken back in.
OWN_LABEL = "situate_incident"
