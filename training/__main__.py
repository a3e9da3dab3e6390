"""Makes the reader's shipped weights: python -m training [WORK_FOLDER]

Run again, it goes on from its last checkpoint. Delete the folder to start afresh.
"""

import json
import os
import random
import sys
import zlib
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from platformdirs import user_cache_path
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence

from app.oracle.embedded.reader import ADAPTER, ANSWERS, READER
from retrieval.download import TOKENIZER
from retrieval.encoder import Vocabulary, load_encoder
from training.examples import FILES, STATED, Example, published, written
from training.network import Network

SEED = 0
HELD_OUT_ONE_IN = 20  # of the subjects, for calibration
GROUP, GROUPS_A_STEP = 4, 4  # a group's examples are of one length, and run on one core
LEARNING_RATE, SUPPORT_LEARNING_RATE = 7e-4, 1.5e-3
WARM_UP_STEPS, COOL_DOWN_STEPS = 20, 450
SECOND_COOL_DOWN_STEPS = 150  # longer than that pass, so that its rate stays low
SUPPORT_WEIGHT = 0.4  # of each note's loss, against the answer's
CHECKPOINT_STEPS = 20

Group = Sequence[Example]


def main() -> None:
    cache = Path(os.environ.get("Q20_CACHE_DIR") or user_cache_path("q20"))
    work = Path(sys.argv[1]) if sys.argv[1:] else cache / "training"
    work.mkdir(parents=True, exist_ok=True)
    fetch = partial(hf_hub_download, READER.repository, revision=READER.revision)
    tools = load_encoder(cache), Vocabulary(Path(fetch(TOKENIZER)))
    ours = _kept((each for file in FILES for each in written(file, *tools)), work / "written.json")
    held_out = [each for each in ours if _is_held_out(each)]
    taught = [each for each in ours if not _is_held_out(each)]
    taught += _kept(published(*tools), work / "published.json")
    # After the first pass, the reader trusts what it expects of a subject over what it is shown.
    stated = _kept(written(STATED, *tools), work / "stated.json")
    second = _groups(stated + random.Random(SEED).sample(taught, len(stated)))
    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    network = Network(Path(fetch(READER.weights)))
    with ThreadPoolExecutor(os.cpu_count()) as cores:
        train(network, _groups(taught), COOL_DOWN_STEPS, cores, work / "checkpoint.pt")
        first = {name: weight.detach().clone() for name, weight in network.adapter.items()}
        train(network, second, SECOND_COOL_DOWN_STEPS, cores, work / "second.pt")
        # After the second, it denies too much that is plain but unstated. Halfway, it does neither.
        for name, weight in network.adapter.items():
            weight.data.lerp_(first[name], 0.5)
        calibrate(network, _groups(held_out), cores, work / "held-out.jsonl")
    save_file(network.shipped(), ADAPTER)


def train(
    network: Network, groups: list[Group], cool_down: int, cores: Executor, checkpoint: Path
) -> None:
    """One pass. It prints the accuracy on each step's examples, before it learns from them."""
    weights = list(network.adapter.values())
    rates = [
        SUPPORT_LEARNING_RATE if name.startswith("support") else LEARNING_RATE
        for name in network.adapter
    ]
    optimizer = torch.optim.AdamW([{"params": each} for each in weights], betas=(0.9, 0.98))
    done, steps, recent = 0, len(groups) // GROUPS_A_STEP, []
    if checkpoint.exists():
        done, saved, state = torch.load(checkpoint)
        optimizer.load_state_dict(state)
        for weight, value in zip(weights, saved, strict=True):
            weight.data = value.data

    def learn(group: Group) -> tuple[Tensor, ...]:
        logits, support = _predict(network, group)
        answers = _answers(group)
        answer_loss = cross_entropy(logits, answers, reduction="sum")
        support_loss = torch.stack(list(map(_support_loss, group, support))).sum()
        right = (logits.argmax(1) == answers).sum()
        recent.append(torch.stack([right, answer_loss, support_loss]).detach() / len(group))
        loss = (answer_loss + SUPPORT_WEIGHT * support_loss) / (GROUP * GROUPS_A_STEP)
        return torch.autograd.grad(loss, weights)

    for step in range(done + 1, steps + 1):
        batch = groups[(step - 1) * GROUPS_A_STEP : step * GROUPS_A_STEP]
        # The longest first, so that the cores finish together.
        gradients = cores.map(learn, sorted(batch, key=lambda group: -len(group[0].tokens)))
        for weight, parts in zip(weights, zip(*gradients, strict=True), strict=True):
            weight.grad = torch.stack(parts).sum(0)
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        for each, rate in zip(optimizer.param_groups, rates, strict=True):
            each["lr"] = rate * min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / cool_down)
        optimizer.step()
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            torch.save((step, weights, optimizer.state_dict()), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            right, answer, support = torch.stack(recent).mean(0).tolist()
            print(
                f"{step}/{steps}: {right:.1%} right, losses {answer:.2f} {support:.2f}", flush=True
            )
            recent.clear()


def calibrate(network: Network, groups: list[Group], cores: Executor, report: Path) -> None:
    """Scales the answer's logits so that its chances are true of subjects that it never saw."""
    predicted = list(cores.map(torch.no_grad()(partial(_predict, network)), groups))
    held_out = [example for group in groups for example in group]
    logits, answers = torch.cat([each for each, _ in predicted]), _answers(held_out)
    scale = min(
        torch.linspace(0.5, 1.5, 21), key=lambda by: float(cross_entropy(logits * by, answers))
    )
    for part in ("weight", "bias"):
        network.adapter[f"classifier.{part}"].data *= scale
    supports = [each.sigmoid().tolist() for _, group in predicted for each in group]
    rows = zip(held_out, (logits * scale).softmax(1).tolist(), supports, strict=True)
    lines = [json.dumps(asdict(each) | {"chances": a, "support": b}) for each, a, b in rows]
    report.write_text("\n".join(lines))
    right = (logits.argmax(1) == answers).float().mean()
    print(f"held out: {right:.1%} of {len(answers)} right; scale {scale:.2f}; see {report}")


def _is_held_out(example: Example) -> bool:
    return zlib.crc32(example.subject.encode()) % HELD_OUT_ONE_IN == 0


def _kept(examples: Iterable[Example], file: Path) -> list[Example]:
    """Made once, so that a run goes on with the examples that it began with."""
    if not file.exists():
        file.write_text(json.dumps([asdict(each) for each in examples]))
    return [Example(**each) for each in json.loads(file.read_text())]


def _groups(members: list[Example]) -> list[Group]:
    chance = random.Random(SEED)
    by_length = sorted(members, key=lambda each: (len(each.tokens), chance.random()))
    groups: list[Group] = [by_length[at : at + GROUP] for at in range(0, len(by_length), GROUP)]
    chance.shuffle(groups)
    return groups


def _predict(network: Network, group: Group) -> tuple[Tensor, list[Tensor]]:
    """The answers' logits, and for each example, those of its notes' support."""
    tokens = pad_sequence([torch.tensor(each.tokens) for each in group], batch_first=True)
    logits, by_token = network(tokens)
    return logits, [
        torch.stack([row[start:end].mean(0) for start, end in example.spans])
        for row, example in zip(by_token, group, strict=True)
    ]


def _answers(group: Group) -> Tensor:
    return torch.tensor([ANSWERS.index(each.answer) for each in group])


def _support_loss(example: Example, logits: Tensor) -> Tensor:
    if example.supports is None:
        return 0 * logits.sum()
    column = torch.tensor([example.answer == answer for answer in ANSWERS[:2]])
    wanted = torch.tensor(example.supports)[:, None] & column
    return binary_cross_entropy_with_logits(logits, wanted.float(), reduction="sum")


if __name__ == "__main__":
    main()
