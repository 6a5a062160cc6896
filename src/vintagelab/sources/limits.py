"""Sizes past which data is refused. Each is well above real use."""

MAX_COLUMNS = 5_000
MAX_FEATURES = 500
MAX_LEVELS = 10_000
MAX_ZIP_DEPTH = 5
MAX_LINE_BYTES = 1 << 20
MAX_OBSERVATIONS_PER_FILE = 30_000_000
