"""Where a run takes place: its device, and its place among `torchrun`'s processes."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import distributed, nn

T = TypeVar("T")


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        """One process validates, shows progress and writes the files."""
        return self.rank == 0

    def parallel(self, network: nn.Module) -> nn.Module:
        """The network, with gradients averaged over all processes."""
        return nn.parallel.DistributedDataParallel(network) if self.processes > 1 else network

    def from_leader(self, value: T) -> T:
        """The leader's value, in every process."""
        box = [value]
        if self.processes > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def mixed_precision(self) -> torch.autocast:
        # bfloat16 has float32's range, so the loss needs no scaling.
        enabled = self.device.type == "cuda" and torch.cuda.is_bf16_supported(False)
        return torch.autocast("cuda", dtype=torch.bfloat16, enabled=enabled)

    def describe(self) -> str:
        if self.device.type == "cuda":
            name = torch.cuda.get_device_name(self.device)
        else:
            name = f"{self.device.type}, {torch.get_num_threads()} thread(s)"
        return name if self.processes == 1 else f"{self.processes} x {name}"


@contextmanager
def best_hardware() -> Iterator[Hardware]:
    """CUDA, else MPS, else the CPU; joined with the other processes under `torchrun`."""
    processes = int(os.environ.get("WORLD_SIZE", "1"))
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
        torch.cuda.set_device(device)
        torch.backends.cudnn.deterministic = True
    elif torch.backends.mps.is_available() and processes == 1:
        device = torch.device("mps")
    else:
        device = torch.device("cpu")
        _keep_freed_memory()
    if processes == 1:
        yield Hardware(device)
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Hardware(device, distributed.get_rank(), processes)
    finally:
        distributed.destroy_process_group()


def _keep_freed_memory() -> None:
    """glibc returns large blocks to the kernel, so each step would fault its tensors in anew."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, gigabyte = -1, -3, 1 << 30
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2 * gigabyte - 1)
        libc.mallopt(mmap_threshold, gigabyte)
