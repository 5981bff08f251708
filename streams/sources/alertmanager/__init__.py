"""Alertmanager's alerts come in as incidents here, and pages go out to it."""

# Every alert that Situate sends has this label, and none that has it is taken back in.
OWN_LABEL = "situate_incident"
