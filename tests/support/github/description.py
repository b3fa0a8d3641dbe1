"""GitHub's published API description and example payloads, installed from npm into the ignored `.cache/`."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

_CACHE = Path(__file__).parents[3] / ".cache" / "octokit"
_PACKAGES = ["@octokit/openapi@24.0.0", "@octokit/webhooks-examples@7.6.1", "@octokit/graphql-schema@16.0.0"]


def published(path):
    file = _CACHE / "node_modules" / "@octokit" / path
    if not file.exists():
        if not shutil.which("npm"):
            pytest.skip("npm is needed to install GitHub's API description")
        _CACHE.mkdir(parents=True, exist_ok=True)
        # A lock keeps tests that run side by side from installing over each other.
        install = ["npm", "install", "--prefix", _CACHE, "--ignore-scripts", "--no-audit", "--no-fund", *_PACKAGES]
        subprocess.run(["flock", _CACHE, *install], check=True, capture_output=True)
    return json.loads(file.read_bytes())


def graphql_faults(*queries):
    published("graphql-schema/package.json")
    script = """
        import { validate } from "@octokit/graphql-schema";
        console.log(JSON.stringify(process.argv.slice(1).flatMap((q) => validate(q)).map((error) => error.message)));
    """
    return json.loads(subprocess.check_output(["node", "--input-type=module", "-e", script, *queries], cwd=_CACHE))


def paths_in(value, prefix=""):
    """Every field at any depth, with its type. A null says nothing of the type, and is left out."""
    if isinstance(value, dict):
        return {path for key, inner in value.items() for path in paths_in(inner, f"{prefix}.{key}")}
    if isinstance(value, list):
        return {path for inner in value for path in paths_in(inner, f"{prefix}[]")}
    return set() if value is None else {(prefix, type(value).__name__)}


class Description:
    """A request must fit in full. A reply may leave fields out, but may have none that GitHub's lacks."""

    def __init__(self):
        self._document = published("openapi/generated/api.github.com.json")

    def operation(self, route):
        return self._document["paths"].get(route.template, {}).get(route.method.lower())

    def faults(self, request):
        where = f"{request.method} {request.path}"
        operation = request.route and self.operation(request.route)
        if not operation:
            return [f"{where}: no such operation"]
        known = {self._resolved(parameter)["name"] for parameter in operation.get("parameters", [])}
        # PyGithub asks for a page size on every list, and GitHub ignores it on those that have no pages.
        faults = [f"unknown parameter {name}" for name in set(request.query) - known - {"per_page"}]
        if request.data:
            faults += self._misfits(request.json, operation["requestBody"], partial=False)
        if request.reply and request.reply.status < 400:
            response = operation["responses"].get(str(request.reply.status))
            faults += self._misfits(request.reply.body, response, partial=True) if response else ["unknown status"]
        return [f"{where}: {fault}" for fault in faults]

    def _misfits(self, value, message, *, partial):
        content = self._resolved(message).get("content", {}).get("application/json")
        schema = self._schema(content["schema"], partial) if content else {}
        return [f"{error.json_path}: {error.message[:200]}" for error in Draft7Validator(schema).iter_errors(value)]

    def _resolved(self, node):
        while "$ref" in node:
            _, _, section, name = node["$ref"].split("/")
            node = self._document["components"][section][name]
        return node

    def _schema(self, node, partial, closed=True):
        """From OpenAPI's dialect to JSON Schema."""
        node = self._resolved(node)
        schema = {key: node[key] for key in ("type", "enum", "maxItems", "maxLength") if key in node}
        if "required" in node and not partial:
            schema["required"] = node["required"]
        if node.get("properties"):
            schema["properties"] = {name: self._schema(inner, partial) for name, inner in node["properties"].items()}
            schema["additionalProperties"] = bool(node.get("additionalProperties", not closed))
        if "items" in node:
            schema["items"] = self._schema(node["items"], partial)
        for keyword, meaning in {"oneOf": "anyOf", "anyOf": "anyOf", "allOf": "allOf"}.items():
            if keyword in node:
                schema[meaning] = [self._schema(inner, partial, closed=False) for inner in node[keyword]]
        return {"anyOf": [schema, {"type": "null"}]} if node.get("nullable") else schema
