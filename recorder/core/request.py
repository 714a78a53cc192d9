"""What Headroom asks of this build. reports/recorder.cpp writes the variable."""

from __future__ import annotations

import json
import os
from typing import Any

GIVEN: dict[str, Any] = json.loads(os.environ.get("HEADROOM_RECORDER") or "{}")
