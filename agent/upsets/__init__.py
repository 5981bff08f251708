"""An upset is one thing going wrong on one unit, seen as many alarms."""
