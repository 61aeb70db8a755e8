"""Measures the model and the machine. It fetches no weights and needs no torch, so a refusal comes at once."""

import contextlib
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import psutil
from huggingface_hub import HfApi, constants, hf_hub_url, snapshot_download, try_to_load_from_cache

from link import Job, RefusalError, emit


def files_in(folder: Path) -> dict[str, int]:
    found = [*folder.glob("*"), *folder.glob("*/*")]
    return {file.relative_to(folder).as_posix(): file.stat().st_size for file in found if file.is_file()}


def model_files(model: str) -> tuple[dict[str, int], set[str]]:
    """The size of each of the model's files, and the names of those not yet on this machine."""
    if Path(model).is_dir():
        return files_in(Path(model)), set()
    try:
        listed = HfApi().model_info(model, files_metadata=True, timeout=30).siblings or []
    except Exception as error:
        with contextlib.suppress(OSError, ValueError):
            return files_in(Path(snapshot_download(model, local_files_only=True))), set()
        raise RefusalError(
            f"{model} is no folder here, and the Hugging Face Hub did not give it ({str(error).splitlines()[0]}): "
            "check the name and the network, or set HF_TOKEN for a gated model"
        ) from error
    sizes = {file.rfilename: file.size or 0 for file in listed}
    return sizes, {name for name in sizes if not isinstance(try_to_load_from_cache(model, name), str)}


def size_on_hub(model: str, name: str) -> int:
    return 0 if Path(model).is_dir() else HfApi().get_hf_file_metadata(url=hf_hub_url(model, name)).size or 0


def gpus() -> list[dict[str, object]]:
    """The NVIDIA GPUs that this process may use."""
    query = ["nvidia-smi", "--query-gpu=index,uuid,memory.total", "--format=csv,noheader,nounits"]
    try:
        table = subprocess.run(query, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return []
    rows = [line.split(", ") for line in table.splitlines()]
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        names = visible.replace(",", " ").split()
        rows = [row for name in names for row in rows if name == row[0] or row[1].startswith(name)]
    # A GPU that shares the machine's memory reports none of its own.
    return [{"id": uuid, "memory": int(mib) << 20 if mib.isdigit() else main_memory()} for _, uuid, mib in rows]


def main_memory() -> int:
    total: int = psutil.virtual_memory().total
    with contextlib.suppress(OSError, ValueError):  # a container's limit, where there is one
        return min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total


def main(job: Job) -> None:
    sizes, absent = model_files(job["base"])
    suffix = ".safetensors" if any(name.endswith(".safetensors") for name in sizes) else ".bin"
    # A mirror of the Hub may list files without their sizes.
    weights = {name: size or size_on_hub(job["base"], name) for name, size in sizes.items() if name.endswith(suffix)}
    parts: Counter[str] = Counter()
    for name, size in weights.items():
        parts[name.rpartition("/")[0]] += size
    cache = Path(constants.HF_HUB_CACHE).absolute()
    emit(
        "machine",
        machine={
            "parts": parts,
            "pipeline": "model_index.json" in sizes,
            "download": sum(size for name, size in weights.items() if name in absent),
            "disk": shutil.disk_usage(next(p for p in (cache, *cache.parents) if p.exists())).free,
            "memory": main_memory(),
            "gpus": gpus(),
        },
    )
