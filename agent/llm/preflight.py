"""Before the first request is paid for, checks that the service offers the models that the run will need later."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from agent.config.models import ModelKeys
from agent.journal.events import Notice
from agent.journal.log import Journal
from agent.llm.endpoint import Endpoint, RequestFailed
from agent.llm.fallback import not_offered
from agent.llm.model import Model, ModelRequest, Reply, Role
from agent.llm.roles import models_for

# Of two roles with one model, the first has the setting that names it.
ROLES: tuple[Role, ...] = ("coder", "planner", "reviewer", "escalation", "helper")


def own_models(settings: ModelKeys) -> dict[str, Role]:
    """Map each model that is some role's first choice to that role."""
    models: dict[str, Role] = {}
    for role in ROLES:
        models.setdefault(models_for(settings, role)[0], role)
    return models


def look_up(endpoint: Endpoint, model: str) -> RequestFailed | None:
    """Have the service count a prompt for the model, which is free. Returns its objection, if it has one."""
    try:
        endpoint.count_tokens({"model": model, "messages": [{"role": "user", "content": "."}]})
    except RequestFailed as failure:
        return failure
    return None


@dataclass
class Preflight:
    model: Model
    endpoint: Endpoint
    settings: ModelKeys
    journal: Journal
    _passed: bool = False
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def complete(self, request: ModelRequest) -> Reply:
        with self._lock:
            # Where the review comes first, the change is somebody else's and no coder is needed.
            if not self._passed and request.role not in ("reviewer", "tester"):
                self._check()
            self._passed = True
        return self.model.complete(request)

    def _check(self) -> None:
        models = own_models(self.settings)
        with ThreadPoolExecutor() as pool:
            failures = dict(zip(models, pool.map(partial(look_up, self.endpoint), models), strict=True))
        # A server that cannot count says nothing about its models. Any other fault, the request itself meets next.
        if all(failures.values()):
            return
        for model, failure in failures.items():
            if failure and failure.cause == "model":
                error = not_offered(models[model], model, failure)
                if models[model] != "helper":
                    raise error
                self.journal.append(Notice(topic="helper", text=str(error), warning=True))
