"""Semantic search: an embedding model compares the task with the best passages of the shortlisted files.

This module needs the `semantic` extra. Get it through `agent.index.locate.load_semantic`, which says so.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer, Truncation

from agent.errors import BadSettings
from agent.index.facts import Symbol
from agent.index.ranking.search import SignalScore
from agent.index.ranking.shortlist import Shortlist

_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_PASSAGES_PER_FILE = 2
_TOKENS = 96
_BATCH = 8
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")


class SemanticSearch:
    def __init__(self, model: str) -> None:
        """`model` is a folder or a Hugging Face repository with a sentence-embedding model in ONNX form."""
        try:
            tokenizer, network = _local_files(Path(model)) if Path(model).is_dir() else _downloaded_files(model)
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            options = onnxruntime.SessionOptions()
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Tests may need the cores.
            self._session = onnxruntime.InferenceSession(str(network), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # The three libraries share no narrower type.
            cause = str(error).strip().partition("\n")[0]
            raise BadSettings(
                f"Cannot load the embedding model {model!r}: {cause}\n"
                "Name a folder or a Hugging Face repository that holds tokenizer.json and onnx/model.onnx."
            ) from error

    def __call__(self, shortlist: Shortlist, paths: Sequence[str]) -> SignalScore:
        passages = [(path, symbol, text) for path in paths for symbol, text in _passages(shortlist, path)]
        if not passages:
            return SignalScore({})
        clues = shortlist.search.clues
        task = self.embed([_as_words(clues.title), _as_words(clues.text)]).mean(axis=0)
        similarities = self.embed([_as_words(text) for _, _, text in passages]) @ task
        closest: dict[str, tuple[float, str]] = {}
        for (path, symbol, _), similarity in zip(passages, similarities, strict=True):
            found = (float(similarity), f"`{symbol.qualified_name}`" if symbol else "it")
            closest[path] = max(closest.get(path, found), found)
        # Cosines lie in a narrow band that differs between models, so only their spread is used.
        low, high = min(closest.values())[0], max(closest.values())[0]
        values = {path: (similarity - low) / (high - low or 1.0) for path, (similarity, _) in closest.items()}
        return SignalScore(values, lambda path: f"{closest[path][1]} is close to the task in meaning")

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each text: the mean over its tokens."""
        vectors = []
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            encoded = self._tokenizer.encode_batch(batch, padding=Padding(), truncation=Truncation(_TOKENS))
            ids = np.array([each.ids for each in encoded], dtype=np.int64)
            mask = np.array([each.attention_mask for each in encoded], dtype=np.int64)
            offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            tokens = self._session.run(None, {each.name: offered[each.name] for each in self._session.get_inputs()})[0]
            vectors.append((tokens * mask[:, :, None]).sum(axis=1))
        summed = np.concatenate(vectors)
        unit: NDArray[np.float32] = (summed / np.linalg.norm(summed, axis=1, keepdims=True)).astype(np.float32)
        return unit


def _passages(shortlist: Shortlist, path: str) -> list[tuple[Symbol | None, str]]:
    """The names that the file defines, and the definitions that share most words with the task."""
    lines = shortlist.sources[path].decode(errors="replace").split("\n")
    ranked = sorted(shortlist.passages[path], key=lambda passage: -passage.text_score - passage.title_score)
    names = " ".join(dict.fromkeys(passage.symbol.qualified_name for passage in ranked[:12]))
    found: list[tuple[Symbol | None, str]] = [(None, f"{path} {names or ' '.join(lines[:40])}")]
    for symbol, _, _ in ranked[:_PASSAGES_PER_FILE]:
        found.append((symbol, " ".join([path, symbol.parent, *lines[symbol.first_line - 1 : symbol.last_line]])))
    return found


def _as_words(text: str) -> str:
    """The model was trained on prose, and punctuation would use up its few tokens."""
    return " ".join(_WORD.findall(text[: 20 * _TOKENS]))


def _local_files(folder: Path) -> tuple[Path, Path]:
    networks = [folder / name for name in _MODEL_FILES]
    return folder / "tokenizer.json", next((path for path in networks if path.is_file()), networks[0])


def _downloaded_files(repository: str) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download  # Slow to import, and a folder needs none of it.

    return Path(hf_hub_download(repository, "tokenizer.json")), Path(hf_hub_download(repository, _MODEL_FILES[0]))
