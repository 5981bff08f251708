"""An OPC UA server's conditions come in as incidents here, and its variables as signals.

`access` and `selection` are the settings. `conditions`, `refreshes`, `continuity`, `variables` and
`assets` are pure rules, which `source` applies. The rest needs asyncua, which is an extra.
"""
