"""What Hugging Face's hub or an MLflow server would reply to a request that was not sent."""

from __future__ import annotations

import json
import re
import tempfile
import uuid
from typing import Any
from urllib.parse import parse_qsl, urlsplit

# Each id that is made up starts with these digits.
MADE_UP = "99990000999900009999"


def hub_reply(origin: str, path: str, asked: dict[str, Any]) -> Any:
    if path.endswith(("/repos/create", "/duplicate")):
        name = (
            asked.get("repository") or f"{asked.get('organization') or 'user'}/{asked.get('name')}"
        )
        kind = asked.get("type") or "model"
        return {"url": f"{origin}/{'' if kind == 'model' else f'{kind}s/'}{name}"}
    if "/preupload/" in path:
        # A regular file goes into the commit's own request, so nothing is uploaded before that.
        mode = {"uploadMode": "regular", "shouldIgnore": False}
        return {"files": [{"path": each["path"], **mode} for each in asked.get("files", [])]}
    if commit := re.search(r"/api/(?:models/)?(.+?)/commit/", path):
        url, oid = f"{origin}/{commit[1]}", "0" * 40
        pull = {"pullRequestUrl": f"{url}/discussions/1"}
        return {"success": True, "commitOid": oid, "commitUrl": f"{url}/commit/{oid}", **pull}
    return {}


def mlflow_reply(path: str, asked: dict[str, Any]) -> Any:
    new_id = MADE_UP + uuid.uuid4().hex[: 32 - len(MADE_UP)]
    experiment = {"experiment_id": asked.get("experiment_id", MADE_UP)}
    # Artifacts then go to files, which are set aside.
    place = {"artifact_uri": f"file://{tempfile.gettempdir()}/mlflow-{MADE_UP}", **experiment}
    run_id = asked.get("run_id", new_id)
    run = {"run_id": run_id, "run_uuid": run_id, "run_name": asked.get("run_name", "run"), **place}
    run |= {"status": asked.get("status", "RUNNING"), "lifecycle_stage": "active"}
    if path.endswith("/experiments/create"):
        return experiment
    if path.endswith("/experiments/get"):
        return {"experiment": {"name": "experiment", "lifecycle_stage": "active", **experiment}}
    if path.endswith(("/runs/create", "/runs/get")):
        return {"run": {"info": run, "data": {}}}
    if path.endswith("/runs/update"):
        return {"run_info": run}
    if "/logged-models" in path:
        model = {"model_id": f"m-{new_id}", "name": "model", "status": "LOGGED_MODEL_PENDING"}
        return {"model": {"info": {**model, **place}, "data": {}}}
    return {}


def reply_to(origin: str, target: str, body: bytes) -> bytes:
    """JSON. It is an empty object for any request whose client is not known to need more."""
    url = urlsplit(target)
    try:
        asked = dict(json.loads(body))
    except (ValueError, TypeError):
        asked = dict(parse_qsl(url.query))
    is_mlflow = "/mlflow/" in url.path
    reply = mlflow_reply(url.path, asked) if is_mlflow else hub_reply(origin, url.path, asked)
    return json.dumps(reply).encode()
