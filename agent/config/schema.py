"""Writes the settings file's JSON Schema, for editors: `python -m agent.config.schema > docs/darner.schema.json`."""

import json

from agent.config.settings import Settings


def schema() -> str:
    document = Settings.model_json_schema()
    # In the file, a key with nothing after it keeps its default.
    for name, key in document["properties"].items():
        about = {part: key.pop(part) for part in ("description", "default") if part in key}
        key.pop("title", None)
        options = [option for option in key.get("anyOf", [key]) if option != {"type": "null"}]
        document["properties"][name] = {**about, "anyOf": [*options, {"type": "null"}]}
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Darner's settings"}
    return json.dumps(heading | document | heading, indent=1) + "\n"


if __name__ == "__main__":
    print(schema(), end="")
