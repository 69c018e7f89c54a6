"""Set Lightning up for the devices that a recipe asks for."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from lightning_fabric.plugins.environments.slurm import SLURMEnvironment
from lightning_fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins.io import CheckpointIO

from lineament.errors import LineamentError
from lineament.training.recipe import Machine
from lineament.training.task import BaseLearner

_RANK_VARIABLES = ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")  # of torchrun, Lightning and Slurm


def is_first_process() -> bool:
    return all(os.environ.get(name, "0") == "0" for name in _RANK_VARIABLES)


def check_machine(machine: Machine) -> None:
    if on_gpu(machine) and (found := torch.cuda.device_count()) < machine.devices:
        raise LineamentError(f"the recipe needs {machine.devices} CUDA device(s), and PyTorch finds {found}")
    if machine.precision == "16-mixed" and not on_gpu(machine):
        raise LineamentError("machine.precision=16-mixed needs a GPU; on a CPU, use bf16-mixed")
    tasks, processes = _slurm_tasks(), machine.devices * machine.nodes
    if tasks not in (None, processes) and not _starts_own_processes(machine):
        raise LineamentError(
            f"Slurm gives this job {tasks} task(s), and the recipe needs {processes}; "
            f"ask Slurm for nodes={machine.nodes} and ntasks-per-node={machine.devices}, or change machine.devices"
        )


def _slurm_tasks() -> int | None:
    """The number of Slurm's tasks, or None unless Lightning would leave it to Slurm to start the processes."""
    with quiet_lightning():
        by_slurm = SLURMEnvironment.detect() and not TorchElasticEnvironment.detect()
    return int(os.environ["SLURM_NTASKS"]) if by_slurm else None


def _starts_own_processes(machine: Machine) -> bool:
    """Whether to start the processes ourselves. Lightning would give a lone Slurm task only one of its devices."""
    tasks = _slurm_tasks()
    alone = tasks == 1 or (machine.devices == 1 and is_first_process())
    return tasks is not None and machine.nodes == 1 and alone


def build_trainer(learner: BaseLearner, callbacks: list[Callback], checkpoints: CheckpointIO) -> Trainer:
    machine = learner.machine
    distributed = "ddp_find_unused_parameters_true" if learner.phase_ends else "ddp"  # a phase trains only its part
    precision = machine.precision
    if precision == "auto" and on_gpu(machine):
        precision = "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"
    return Trainer(
        accelerator="cuda" if on_gpu(machine) else "cpu",
        devices=machine.devices,
        num_nodes=machine.nodes,
        strategy=distributed if machine.devices * machine.nodes > 1 else "auto",
        precision="32-true" if precision == "auto" else precision,
        max_steps=learner.steps,
        gradient_clip_val=learner.clip,
        callbacks=callbacks,
        plugins=[checkpoints, LightningEnvironment()] if _starts_own_processes(machine) else [checkpoints],
        use_distributed_sampler=False,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Silence Lightning's tips, which are about settings that a recipe does not have."""
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"pytorch_lightning|lightning_fabric")
        yield


def on_gpu(machine: Machine) -> bool:
    return machine.accelerator == "cuda" or (machine.accelerator == "auto" and torch.cuda.is_available())
