"""Losses over embeddings [pictures, width] and labels [pictures]."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def separate_pairs_loss(embeddings: Tensor, labels: Tensor, head: nn.Module) -> Tensor:
    """Koch's binary cross-entropy. Pictures 2i and 2i + 1 are a pair."""
    logits = head(embeddings[0::2, None], embeddings[1::2, None]).flatten()
    same = labels[0::2] == labels[1::2]
    return functional.binary_cross_entropy_with_logits(logits, same.float())


def every_pair_loss(
    embeddings: Tensor, labels: Tensor, head: nn.Module, *, scale: float, margin: float
) -> Tensor:
    """Each same pair, less a margin, competes in a softmax with its anchor's different pairs."""
    logits = scale * head(embeddings, embeddings)
    same = labels[:, None] == labels[None, :]
    # A large finite value, not infinity: a batch of one class then has no loss rather than NaN.
    rivals = logits.masked_fill(same, -1e9).logsumexp(dim=1, keepdim=True)
    counted = same & ~torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    losses = functional.softplus(rivals - logits + scale * margin)
    return (losses * counted).sum() / counted.sum()
