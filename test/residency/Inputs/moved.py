"""moved.py PROFILE BYTES [BASELINE]: fails unless all loops were launched, and at most BYTES more were moved."""

import json
import sys
from pathlib import Path


def moved(path):
    profile = json.loads(Path(path).read_text())
    assert all(loop["serial_runs"] == 0 for loop in profile["loops"]), profile
    return profile["bytes_to_device"] + profile["bytes_to_host"]


extra = moved(sys.argv[1]) - sum(map(moved, sys.argv[3:]))
assert 0 < extra <= int(sys.argv[2]), f"moved {extra} bytes"
