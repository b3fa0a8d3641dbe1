from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def shared_path(relative):
    """A path in the public test data that may lie beside the repository. Skips the test without it."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"the public test data is not at ../shared/{relative}", allow_module_level=True)
    return path
