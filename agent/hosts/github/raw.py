"""Plain JSON, where PyGithub's objects would make a further request for each field that a list leaves out."""

import itertools
from collections.abc import Iterator
from typing import Any

from github.Repository import Repository as Remote

_PAGE_SIZE = 100


def listed(remote: Remote, path: str, **parameters: str) -> Iterator[Any]:
    """The items of a list below the repository's address. A page is fetched when it is reached."""
    for page in itertools.count(1):
        query = {**parameters, "per_page": _PAGE_SIZE, "page": page}
        _, items = remote.requester.requestJsonAndCheck("GET", f"{remote.url}/{path}", query)
        yield from items
        if len(items) < _PAGE_SIZE:
            return


def node(remote: Remote, query: str, **variables: object) -> Any:
    """What a GraphQL query says of the one object that it asks about."""
    return remote.requester.graphql_query(query, variables)[1]["data"]["node"]
