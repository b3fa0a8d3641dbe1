from tests.support.github.routing import REPO, Refusal, Reply, Routes, found

routes = Routes()


@routes.add("POST", REPO + "/actions/workflows/{workflow_id}/dispatches", "actions: write")
def dispatch(hub, request, workflow_id):
    branch = request.json["ref"]
    if "workflow_dispatch" not in hub.git("show", found(hub.resolve(f"{branch}:.github/workflows/{workflow_id}"))):
        raise Refusal(422, "Workflow does not have 'workflow_dispatch' trigger")
    inputs = request.json.get("inputs")
    hub.dispatches.append((workflow_id, branch, inputs) if inputs else (workflow_id, branch))
    return Reply(204)


@routes.add("GET", REPO + "/actions/permissions/workflow", "administration: read")
def get_workflow_permissions(hub, request):
    settings = {"default_workflow_permissions": "read", "can_approve_pull_request_reviews": hub.actions_may_open_pulls}
    return Reply(200, settings)
