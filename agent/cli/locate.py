"""`darner locate`: ranks the files that a task is about."""

import argparse
import sys
from pathlib import Path

from agent.cli.indexing import add_index_flags, folder_settings, index_here, positive, read_task
from agent.cli.output import print_json
from agent.errors import BadInput
from agent.index.facts import Symbol
from agent.index.locate import RankedFile, Reranker, load_semantic, locate
from agent.text import escape_unprintable


def configure(parser: argparse.ArgumentParser) -> None:
    add_index_flags(parser)
    parser.add_argument("--top", type=positive, default=10, metavar="K", help="how many files to list (default: 10)")
    parser.add_argument("--semantic", action="store_true", help="re-rank with an embedding model (the semantic extra)")
    parser.add_argument(
        "--embedding-model", metavar="NAME", help="a Hugging Face repository or a folder; implies --semantic"
    )


def run(args: argparse.Namespace) -> int:
    task = read_task(args)
    if task is None:
        raise BadInput("Say what to look for: `darner locate --issue-file FILE`, or `darner locate 'the task'`.")
    semantic = _semantic(args)
    index = index_here(args, folder_settings(), parse_tests=False)
    # An issue that is saved inside the folder would be its own best match.
    own = args.issue_file.resolve() if args.issue_file else None
    found = locate(index, task, top=args.top + 1, semantic=semantic)
    hits = [hit for hit in found if Path.cwd() / hit.path != own][: args.top]
    if args.json:
        print_json({"files": [_as_data(hit) for hit in hits]})
    elif hits:
        print("\n".join(_as_text(rank, hit) for rank, hit in enumerate(hits, 1)))
    else:
        print("No file here has anything in common with the task.", file=sys.stderr)
    return 0


def _semantic(args: argparse.Namespace) -> Reranker | None:
    if not (args.semantic or args.embedding_model):
        return None
    from agent.config.index import IndexKeys

    return load_semantic(args.embedding_model or (folder_settings() or IndexKeys()).embedding_model)


def _as_data(hit: RankedFile) -> dict[str, object]:
    return {"path": hit.path, "why": hit.why, "score": hit.score, "symbols": [_symbol_data(s) for s in hit.symbols]}


def _symbol_data(symbol: Symbol) -> dict[str, object]:
    fields = {key: getattr(symbol, key) for key in ("kind", "signature", "first_line", "last_line")}
    return {"name": symbol.qualified_name, **fields}


def _as_text(rank: int, hit: RankedFile) -> str:
    ranges = (f"      {symbol.first_line}-{symbol.last_line} {symbol.qualified_name}" for symbol in hit.symbols)
    return "\n".join(map(escape_unprintable, (f"{rank:>2}. {hit.path}", f"    {hit.why}", *ranges)))
