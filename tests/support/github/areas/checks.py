from tests.support.github.routing import REPO, Refusal, Reply, Routes, page

routes = Routes()


@routes.add("POST", REPO + "/check-runs", "checks: write")
def create_check(hub, request):
    sent = request.json
    if hub.resolve(sent["head_sha"] + "^{commit}") is None:
        raise Refusal(422, f"No commit found for SHA: {sent['head_sha']}")
    if len(sent["output"].get("annotations", [])) > 50 or len(sent["output"]["summary"].encode()) > 65_535:
        raise Refusal(422, "Validation Failed", "output is too long")
    identifier = hub.next_id()
    hub.checks.append({"id": identifier, "html_url": f"{hub.web}/runs/{identifier}", "status": "completed", **sent})
    return Reply(201, _shown(hub.checks[-1]))


@routes.add("GET", REPO + "/commits/{ref}/check-runs", "checks: read")
def list_checks(hub, request, ref):
    named = [check for check in hub.checks if request.query.get("check_name") in (None, check["name"])]
    return page(request, [_shown(check) for check in named if check["head_sha"] == ref], key="check_runs")


def _shown(check):
    output = dict(check["output"])
    return check | {"output": {"annotations_count": len(output.pop("annotations", [])), **output}}
