"""Carry out a recipe, or go on from where its run stopped."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

import torch
from filelock import FileLock, Timeout

from lineament.errors import LineamentError, reason
from lineament.jobs.job import Job
from lineament.training.batches import Batches
from lineament.training.dead_layers import DeadLayers
from lineament.training.machine import build_trainer, check_machine, is_first_process, quiet_lightning
from lineament.training.methods import method_of
from lineament.training.monitor import Monitor, WholeCheckpoints, reached_goal
from lineament.training.recipe import BaseRecipe
from lineament.training.run_folder import Row, RunFolder
from lineament.training.splits import prepare
from lineament.training.task import DivergedError, TrainingTask


def train(recipe: BaseRecipe, path: Path, job: Job) -> list[Row]:
    """Train, and return the run's curves. Every process of a distributed run calls this."""
    check_machine(recipe.machine)
    folder, state = RunFolder(path), None
    if path.exists() and not path.is_dir():
        raise LineamentError(f"{path}: cannot write a run: not a folder")
    if folder.checkpoint.exists():
        folder.check_continues(recipe)
        state = folder.read_state()
    torch.manual_seed(recipe.seed)
    task: TrainingTask = resolve_name(method_of(recipe).task)(recipe, resumed=bool(state))
    if state:
        folder.load_into(task.network)

    splits = prepare(recipe, job)
    people = int(splits.train.people.max()) + 1
    data = f"{len(splits.train):,} faces of {people:,} people"
    if state and state["data"] != data:
        raise LineamentError(f"{path}: began on {state['data']}, and there are now {data}; start a new run")
    start = state["global_step"] if state else 0
    rows: list[Row] = state["curves"] if state else []
    learner = task.learner(people, steps_per_epoch=-(-len(splits.train) // recipe.batch.size))
    if start >= learner.steps or reached_goal(learner, rows):
        job.note(f"{path}: already finished, at step {start:,}")
        return rows

    inputs, validate = task.load(splits, job)
    monitor = Monitor(learner, folder, validate, job, rows, data)
    with _claimed(folder, recipe), quiet_lightning():
        trainer = build_trainer(learner, [monitor, DeadLayers(learner, job)], WholeCheckpoints(folder))
        shared = f", on {trainer.world_size} devices" * (trainer.world_size > 1)
        job.note(f"{f'resuming at step {start:,}' if start else 'training'} on {data}{shared}")
        try:
            resumed = folder.checkpoint if state else None
            batches = Batches(recipe, inputs, splits.train.people, start)
            trainer.fit(learner, datamodule=batches, ckpt_path=resumed, weights_only=True)
        except DivergedError:
            kept = f"{folder.checkpoint} is the last good one" if folder.checkpoint.exists() else "none was saved yet"
            raise LineamentError(
                f"{path}: the loss turned NaN after step {trainer.global_step:,}; of the checkpoints, {kept}. "
                f"Try lower {'schedule.' * hasattr(recipe, 'schedule')}rates"
            ) from None
        except torch.OutOfMemoryError:
            raise LineamentError(
                f"{path}: the GPU's memory does not hold a batch of {recipe.batch.size}; lower batch.people, raise "
                "machine.devices or, for a ResNet, set machine.recompute=true"
            ) from None
    return rows


@contextmanager
def _claimed(folder: RunFolder, recipe: BaseRecipe) -> Iterator[None]:
    """Lock a run's folder, since two runs in it would overwrite each other's checkpoints."""
    if not is_first_process():
        yield
        return
    lock = FileLock(folder.path / ".lock")
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise LineamentError(f"{folder.path}: another run is using this folder") from None
    except OSError as error:
        raise LineamentError(f"{folder.path}: cannot write: {reason(error)}") from error
    try:
        folder.write_recipe(recipe)
        yield
    finally:
        lock.release()
