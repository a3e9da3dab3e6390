"""Makes the embedded model's weights. Run again, it goes on from its last checkpoint."""

import argparse
import ctypes
import json
import time
import zlib
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, ProcessPoolExecutor, wait
from functools import partial
from itertools import count, islice
from multiprocessing import get_context
from pathlib import Path
from random import Random
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import cross_entropy

from app.oracle.embedded.graphs.builder import CHECKPOINT
from app.oracle.embedded.reader import ADAPTER, READER
from retrieval.download import TOKENIZER
from retrieval.encoder import Vocabulary
from subjects.subject import Subject
from training.labelled import read_labelled
from training.learning import TARGETS, Learner
from training.lessons import Lesson, as_written, one_pass
from training.network import Network, Weights, shipped

SEED = 0
HELD_OUT_ONE_IN = 25  # of the subjects, for calibration
STEPS, ITEMS_A_STEP = 1100, 56
LEARNING_RATE, WARM_UP_STEPS = 5e-4, 40
COOL_DOWN = 0.7  # the share of the steps over which the rate falls to nothing
CHECKPOINT_STEPS, CHECK_STEPS = 25, 400

learner: Learner  # the workers inherit it


def main() -> None:
    global learner
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for checkpoints and held-out results")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--workers", type=int, default=2, help="each takes a core and 5 GB")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    _keep_freed_memory()
    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    fetch = partial(hf_hub_download, READER.repository, revision=READER.revision)
    network = Network(Path(fetch(CHECKPOINT)))
    flat, adapter = _shared(network.new_adapter())
    learner = Learner(network, Vocabulary(Path(fetch(TOKENIZER))), adapter)
    with ProcessPoolExecutor(options.workers, get_context("fork")) as workers:
        train(flat, workers, options)
        calibrate(adapter, check(workers, options.work))
    save_file(shipped(adapter), ADAPTER)


def train(flat: Tensor, workers: Executor, options: argparse.Namespace) -> None:
    """A step is taken as soon as enough gradients are in, so no worker waits for another."""
    steps, work = options.steps, options.work
    optimizer = torch.optim.AdamW([flat], betas=(0.9, 0.98), fused=True)
    checkpoint, done, begun = work / "checkpoint.pt", 0, (0, 0)
    if checkpoint.exists():
        done, begun, saved, state = torch.load(checkpoint)
        optimizer.load_state_dict(state)
        flat.copy_(saved)
    lessons, running, recent = _lessons(*begun), set(), torch.zeros(4)
    for step in range(done + 1, steps + 1):
        flat.grad, items = torch.zeros_like(flat), 0
        while items < ITEMS_A_STEP:
            while len(running) <= options.workers:
                begun, lesson = next(lessons)
                running.add(workers.submit(_gradient, lesson))
            finished = wait(running, return_when=FIRST_COMPLETED).done.pop()
            running.remove(finished)
            gradient, counts = finished.result()
            flat.grad += gradient / ITEMS_A_STEP
            items, recent = items + counts[0], recent + counts
        torch.nn.utils.clip_grad_norm_([flat], 1.0)
        share = min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (COOL_DOWN * steps))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * share
        optimizer.step()
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            torch.save((step, begun, flat, optimizer.state_dict()), work / "checkpoint.partial")
            (work / "checkpoint.partial").replace(checkpoint)
            _, right, answer, support = (recent / recent[0]).tolist()
            losses = f"{right:.1%} right, losses {answer:.3f} {support:.2f}"
            print(f"{time.strftime('%X')} step {step}, lesson {begun}: {losses}", flush=True)
            recent.zero_()
        if step % CHECK_STEPS == 0 and step < steps:
            check(workers, work)


def check(workers: Executor, work: Path) -> list[dict[str, Any]]:
    """Reads the examples on the held-out subjects, and prints how many it gets right."""
    held_out = [pair for pair in read_labelled().items() if _is_held_out(pair[0])]
    lessons = [lesson for pair in held_out for lesson in as_written(*pair)]
    rows = [row for outputs in workers.map(_outputs, lessons) for row in outputs]
    (work / "held-out.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for source in sorted({row["source"] for row in rows}):
        firm = [row for row in rows if row["source"] == source and row["answer"] in ("YES", "NO")]
        wrong = sum((r["logits"][0] > r["logits"][1]) != (r["answer"] == "YES") for r in firm)
        print(f"held out, {source}: {wrong} wrong of {len(firm)}", flush=True)
    return rows


def calibrate(adapter: Weights, rows: list[dict[str, Any]]) -> None:
    """Scales the logits so that their chances are true of subjects that it never saw."""
    for outputs, of_guesses in ((slice(0, 3), False), (slice(3, 6), True)):
        own = [row for row in rows if (row["source"] == "guess") == of_guesses]
        logits = torch.tensor([row["logits"] for row in own])
        targets = torch.tensor([TARGETS[row["answer"]] for row in own])
        scales = torch.linspace(0.4, 1.4, 51)
        scale = scales[torch.stack([cross_entropy(logits * by, targets) for by in scales]).argmin()]
        for part in ("weight", "bias"):
            adapter[f"classifier.{part}"][outputs] *= scale
        print(f"{'guesses' if of_guesses else 'questions'}: logits scaled by {scale:.2f}")


def _lessons(first_pass: int, first_lesson: int) -> Iterator[tuple[tuple[int, int], Lesson]]:
    """Pass after pass, each lesson with its place."""
    for number in count(first_pass):
        taught = {key: value for key, value in read_labelled().items() if not _is_held_out(key)}
        lessons = one_pass(taught, learner.vocabulary, Random(SEED + number))
        print(f"pass {number}: {sum(len(each.items) for each in lessons)} items", flush=True)
        skipped = first_lesson if number == first_pass else 0
        for at, lesson in islice(enumerate(lessons), skipped, None):
            yield (number, at), lesson


def _keep_freed_memory() -> None:
    """Each lesson frees gigabytes, which would otherwise go back to the system and be asked for."""
    trim_threshold, mmap_threshold = -1, -3
    for setting in (trim_threshold, mmap_threshold):
        ctypes.CDLL(None).mallopt(setting, 2**31 - 1)


def _shared(adapter: Weights) -> tuple[Tensor, Weights]:
    """The weights as one tensor that all processes see, and as views of it."""
    flat = torch.cat([each.flatten() for each in adapter.values()]).share_memory_()
    pieces = flat.split([each.numel() for each in adapter.values()])
    return flat, {
        name: piece.view_as(adapter[name]) for name, piece in zip(adapter, pieces, strict=True)
    }


def _is_held_out(subject: Subject) -> bool:
    return zlib.crc32(subject.name.encode()) % HELD_OUT_ONE_IN == 0


def _gradient(lesson: Lesson) -> tuple[Tensor, Tensor]:
    return learner.gradient(lesson)


def _outputs(lesson: Lesson) -> list[dict[str, Any]]:
    return learner.outputs(lesson)


if __name__ == "__main__":
    main()
