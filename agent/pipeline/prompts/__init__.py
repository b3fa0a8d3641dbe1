"""System prompts, one Markdown file each."""

from importlib.resources import files


def prompt(*names: str) -> str:
    return "\n".join(files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8") for name in names)
