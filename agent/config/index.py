"""Settings for the index."""

from pathlib import Path

from agent.config.section import Section


class IndexKeys(Section):
    index_exclude: tuple[str, ...] = ()
    """Files to leave out of the code index, as gitignore patterns. Ignored, vendored and generated files need none."""

    index_cache_dir: Path | None = None
    """Where parsed files are cached; the folder to give to `actions/cache`. By default `$DARNER_CACHE_DIR`, or else
    `darner` in `$XDG_CACHE_HOME` or `~/.cache`."""

    semantic_search: bool = False
    """Re-rank the located files with an embedding model, which helps when a task describes behaviour and names no
    code. It needs the `semantic` extra and takes some seconds of CPU."""

    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    """The model for semantic search: a Hugging Face repository, or a folder, with `tokenizer.json` and an ONNX file."""
