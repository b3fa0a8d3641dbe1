"""Print aider's repository map of the current folder for an issue. Runs in aider's own environment.

Only the map is loaded, and tokens are estimated from length. Both spare aider time that its command line would spend.
"""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

from aider.io import InputOutput
from aider.repomap import RepoMap

if __name__ == "__main__":
    root = Path.cwd()
    files = [str(path) for path in root.rglob("*") if path.is_file() and ".aider" not in str(path.relative_to(root))]
    model = SimpleNamespace(token_count=lambda text: len(text) // 4)
    repo_map = RepoMap(map_tokens=1024, root=str(root), main_model=model, io=InputOutput(pretty=False, yes=True))
    names = set(re.split(r"\W+", Path(sys.argv[1]).read_text(encoding="utf-8")))
    print(repo_map.get_repo_map([], files, mentioned_idents=names))
