"""Parse batches of texts, in this process or in several."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Generator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

from isdg.core.display import printable, quoted
from isdg.core.errors import IsdgError
from isdg.core.schema import Parse
from isdg.parsing.base import Parser
from isdg.parsing.custom import checked_parses

ParsedBatch = tuple[dict[str, Parse], list[str]]
"""A batch's parses by text, and a description of each text that failed."""

_parser: Parser  # a worker's own copy, which keeps its pipelines between batches


def parse_batches(
    parser: Parser, batches: list[list[str]], lang: str, workers: int
) -> Generator[ParsedBatch, None, None]:
    """Yield the batches' results in the order in which they finish."""
    workers = min(workers, len(batches))
    if workers <= 1 or parser.uses_gpu():
        yield from (_parse_batch(parser, batch, lang) for batch in batches)
        return
    try:
        pickle.dumps(parser)
    except Exception as error:  # unpicklable objects raise many kinds of error
        raise IsdgError(
            f"{type(parser).__name__} cannot be sent to parsing workers ({printable(error)}). "
            "Define it at the top of a module and load its models in `parse`, or use one worker."
        ) from error
    # A forked child of a process that has used threads or CUDA may hang.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (parser,))
    try:
        for future in as_completed([pool.submit(_work, batch, lang) for batch in batches]):
            yield future.result()
    except BrokenProcessPool as error:
        raise IsdgError(
            "a parsing worker died, most likely for lack of memory. Finished parses are kept: run "
            "again with fewer workers. (A script that starts workers needs the guard "
            '`if __name__ == "__main__":`, and workers cannot find a class from a notebook.)'
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _parse_batch(parser: Parser, texts: list[str], lang: str) -> ParsedBatch:
    """A batch that fails is halved until the texts at fault stand alone."""
    try:
        return checked_parses(parser, texts, lang), []
    except IsdgError:
        raise
    except Exception as error:
        if len(texts) == 1:
            return {}, [f"{quoted(texts[0])} ({type(error).__name__}: {error})"]
    left, left_failures = _parse_batch(parser, texts[: len(texts) // 2], lang)
    right, right_failures = _parse_batch(parser, texts[len(texts) // 2 :], lang)
    return left | right, left_failures + right_failures


def _start_worker(parser: Parser) -> None:
    global _parser
    _parser = parser
    sys.stdout = sys.stderr  # what a library prints must not land in the parent's result
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    if torch := sys.modules.get("torch"):  # imported with the main script, before the variables
        torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, and quietly
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(texts: list[str], lang: str) -> ParsedBatch:
    return _parse_batch(_parser, texts, lang)
