"""What a worker process does with one lesson."""

from dataclasses import asdict, dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from app.oracle.embedded import layout
from retrieval.encoder import Vocabulary
from training.derived_questions import TODAY
from training.labelled import Guess, Question
from training.lessons import Item, Lesson
from training.network import Network, Weights
from training.packing import Pack

SUPPORT_WEIGHT = 0.25  # of each sentence's loss, against the answer's
# The chances of YES, NO and UNKNOWN that each label asks for.
TARGETS = {
    "YES": (1.0, 0.0, 0.0),
    "RATHER_YES": (0.65, 0.35, 0.0),
    "RATHER_NO": (0.35, 0.65, 0.0),
    "NO": (0.0, 1.0, 0.0),
    "UNKNOWN": (0.0, 0.0, 1.0),
}


@dataclass(frozen=True)
class Learner:
    network: Network
    vocabulary: Vocabulary
    adapter: Weights  # in memory shared with the process that changes it

    def gradient(self, lesson: Lesson) -> tuple[Tensor, Tensor]:
        """The gradient, flat; and the lesson's items, those got right, and its two losses."""
        adapter = {name: value.clone().requires_grad_() for name, value in self.adapter.items()}
        logits, support = self._predict(adapter, lesson)
        targets = torch.tensor([TARGETS[each.answer] for each in lesson.items])
        answer_loss = cross_entropy(logits, targets, reduction="sum")
        shown = lesson.sentences[: support.shape[1]]
        wanted = torch.tensor([[_support(item, each) for each in shown] for item in lesson.items])
        asked = torch.tensor(
            [isinstance(each, Question) and each.evidence is not None for each in lesson.items]
        )
        support_loss = binary_cross_entropy_with_logits(
            support[asked], wanted[asked].float(), reduction="sum"
        )
        loss = answer_loss + SUPPORT_WEIGHT * support_loss
        gradients = torch.autograd.grad(loss, list(adapter.values()))
        right = (logits.argmax(1) == targets.argmax(1)).sum()
        counts = torch.tensor([len(targets), right, answer_loss.item(), support_loss.item()])
        return torch.cat([each.flatten() for each in gradients]), counts

    @torch.no_grad()
    def outputs(self, lesson: Lesson) -> list[dict[str, Any]]:
        logits, support = self._predict(self.adapter, lesson)
        shown = {"subject": lesson.subject.name, "source": lesson.source}
        return [
            {**shown, **asdict(item), "logits": own.tolist()}
            | {"support": dict(zip(lesson.sentences, chances.tolist(), strict=False))}
            for item, own, chances in zip(lesson.items, logits, support.sigmoid(), strict=True)
        ]

    def _predict(self, adapter: Weights, lesson: Lesson) -> tuple[Tensor, Tensor]:
        words, subject = self.vocabulary, lesson.subject
        items = [
            layout.guess(words, subject, each.name, each.description)
            if isinstance(each, Guess)
            else layout.question(words, subject, each.text, TODAY)
            for each in lesson.items
        ]
        pack = Pack(layout.context(words, subject, lesson.sentences), items)
        logits, support = self.network(adapter, pack)
        guessed = torch.tensor([[isinstance(each, Guess)] for each in lesson.items])
        return torch.where(guessed, logits[:, 3:], logits[:, :3]), support


def _support(item: Item, sentence: str) -> tuple[bool, bool, bool]:
    """Whether the sentence alone bears out a YES, or a NO; and whether it does with others."""
    if isinstance(item, Guess):
        return False, False, False
    alone = sentence in (item.evidence or ())
    says_yes, says_no = item.answer.endswith("YES"), item.answer.endswith("NO")
    return alone and says_yes, alone and says_no, sentence in item.together
