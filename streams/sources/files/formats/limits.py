"""The most that a file may hold. The limits on one event are in `agent.limits`."""

_MIB = 1024 * 1024

UNPACKED_BYTES = 4096 * _MIB
# Logs shrink about 20 times. Small files may shrink more, as they cost little to unpack.
UNPACKED_RATIO = 200
UNPACKED_FREELY = 64 * _MIB
# These two formats are unpacked whole. CSV and JSON Lines are read in parts, and have no limit.
WORKBOOK_BYTES = 1024 * _MIB
SHEET_CELLS = 30_000_000
JSON_DOCUMENT_BYTES = 100 * _MIB
JSON_DOCUMENT_VALUES = 10_000_000
TITLE_ROWS = 50
COLUMNS = 16_384
LINES_IN_A_ROW = 5_000


def most_unpacked(packed: int, ceiling: int) -> int:
    return min(ceiling, max(UNPACKED_FREELY, packed * UNPACKED_RATIO))
