from tests.support.github.routing import REPO, Refusal, Reply, Routes

routes = Routes()

_PERMISSION_OF_ROLE = {"admin": "admin", "maintain": "write", "write": "write", "triage": "read", "read": "read"}


@routes.add("GET", REPO)
def get_repository(hub, request):
    return Reply(200, hub.repository_object())


@routes.add("GET", REPO + "/collaborators/{username}/permission")
def get_permission(hub, request, username):
    if username.endswith("[bot]"):
        raise Refusal(404, f"{username} is not a user")
    role = hub.roles.get(username, "read")
    return Reply(200, {"permission": _PERMISSION_OF_ROLE[role], "role_name": role, "user": hub.user(username)})
