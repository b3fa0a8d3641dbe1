"""A hook after a stage: it reads the plan from standard input, and fails if that names a migration."""

import json
import sys

for file in json.load(sys.stdin)["plan"]["files"]:
    if "migrations" in file["path"].split("/"):
        sys.exit(f"The plan names {file['path']}, and migrations are written by people here.")
