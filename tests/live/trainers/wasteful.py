"""A transformer and a CNN with the usual wastes. Each can be fixed, to compare a prediction with a run."""

import argparse
import functools
import json

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

parser = argparse.ArgumentParser()
parser.add_argument("model", choices=["transformer", "cnn"])
parser.add_argument("--fix", action="append", default=[], help="a kind of advice to take")
parser.add_argument("--batch", type=int, default=8)
parser.add_argument("--length", type=int, default=64, help="of a sequence, or of an image's side")
parser.add_argument("--width", type=int, default=64)
parser.add_argument("--depth", type=int, default=6)
parser.add_argument("--steps", type=int, default=6)
parser.add_argument("--validate", type=int, default=0, help="batches")
parser.add_argument("--average", action="store_true", help="keep a copy of the weights that nothing uses")
parser.add_argument("--contrastive", action="store_true", help="compare each token with every other")
parser.add_argument("--snapshot")
parser.add_argument("--late", type=int, default=0, help="steps to run before the snapshot's history")
parser.add_argument("--no-cudnn", action="store_true", help="the stand-in GPU has none")
args = parser.parse_args()
torch.backends.cudnn.enabled = not args.no_cudnn
device = "cuda" if torch.cuda.is_available() else "cpu"
recomputed = functools.partial(checkpoint, use_reentrant=False)
CLASSES = 16 * args.width


class Attention(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm, self.qkv, self.out = (
            nn.LayerNorm(width),
            nn.Linear(width, 3 * width),
            nn.Linear(width, width),
        )

    def forward(self, x):
        q, k, v = self.qkv(self.norm(x)).unflatten(-1, (3, 4, -1)).permute(2, 0, 3, 1, 4)
        mixed = (q @ k.transpose(-1, -2)).softmax(-1) @ v
        return self.out(mixed.transpose(1, 2).flatten(2))


class Layer(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.attention = Attention(width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x):
        x = x + self.attention(x)
        return x + self.mlp(x)


class Residual(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.norm = nn.GroupNorm(4, width)

    def forward(self, x):
        return torch.relu(x + self.second(nn.functional.silu(self.norm(self.first(x)))))


class Model(nn.Module):
    def __init__(self, stem, layer, head):
        super().__init__()
        self.stem, self.head = stem, head
        self.layers = nn.ModuleList(layer(args.width) for _ in range(args.depth))

    def forward(self, x):
        x = self.stem(x)
        for layer in self.layers:
            x = recomputed(layer, x) if "checkpoint" in args.fix else layer(x)  # each layer
        return self.head(x)


def build():
    if args.model == "transformer":
        return Model(nn.Embedding(CLASSES, args.width), Layer, nn.Linear(args.width, CLASSES))
    head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(args.width, CLASSES))
    return Model(nn.Conv2d(3, args.width, 3, padding=1), Residual, head)


def batch():
    if args.model == "transformer":
        tokens = torch.randint(CLASSES, (args.batch, args.length), device=device)
        return tokens, tokens.flatten()
    return torch.randn(args.batch, 3, args.length, args.length, device=device), torch.zeros(
        args.batch, dtype=torch.long, device=device
    )


def train_step():
    inputs, targets = batch()
    logits = model(inputs).flatten(0, -2)
    loss = nn.functional.cross_entropy(logits, targets)  # the loss
    if args.contrastive:
        loss = loss + (logits @ logits.T).logsumexp(1).mean()
    if "last_use" in args.fix:
        del logits
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()  # the update
    if "gradients" in args.fix:
        optimizer.zero_grad()


def validate():
    with torch.set_grad_enabled("no_grad" not in args.fix):
        outputs = [model(batch()[0]).mean() for _ in range(args.validate)]  # validation
    return sum(outputs)


if args.snapshot and not args.late:
    torch.cuda.memory._record_memory_history(stacks="python")
model = build().to(device)
if args.average and "unused" not in args.fix:
    average = [parameter.detach().clone() for parameter in model.parameters()]  # the copy
optimizer = torch.optim.AdamW(model.parameters(), foreach="foreach" not in args.fix)
for step in range(args.steps):
    if step == args.late > 0:
        torch.cuda.memory._record_memory_history(stacks="python")
    train_step()
validate()
if args.snapshot:
    torch.cuda.memory._dump_snapshot(args.snapshot)
if device == "cuda":
    print(
        json.dumps(
            {
                "peak_allocated": torch.cuda.max_memory_allocated(),
                "peak_reserved": torch.cuda.max_memory_reserved(),
            }
        )
    )
