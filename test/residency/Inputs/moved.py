"""Fails unless a profile shows launches, no serial runs, and at most the given number of bytes moved."""

import json
import sys
from pathlib import Path

profile = json.loads(Path(sys.argv[1]).read_text())
moved = profile["bytes_to_device"] + profile["bytes_to_host"]
assert 0 < moved <= int(sys.argv[2]), f"moved {moved} bytes"
assert all(loop["serial_runs"] == 0 for loop in profile["loops"]), profile
