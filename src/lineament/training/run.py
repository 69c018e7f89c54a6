"""Carry out a recipe, or go on from where its run stopped."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from lineament.errors import LineamentError, reason
from lineament.nn.face_network import FaceNetwork
from lineament.training.batches import Batches, Inputs, cached_inputs
from lineament.training.checkpoints import pretrained_sface
from lineament.training.learner import DivergedError, Learner
from lineament.training.machine import build_trainer, check_machine, is_first_process, quiet_lightning
from lineament.training.monitor import Monitor, WholeCheckpoints, reached_goal
from lineament.training.networks import build_network, sface_tensor
from lineament.training.recipe import Recipe
from lineament.training.reporting import SILENT, Reporter
from lineament.training.run_folder import Row, RunFolder
from lineament.training.splits import Splits, prepare
from lineament.training.validation import validate


def train(recipe: Recipe, path: Path, reporter: Reporter = SILENT) -> list[Row]:
    """The run's curves. Every process of a distributed run calls this."""
    check_machine(recipe.machine)
    folder, state = RunFolder(path), None
    if path.exists() and not path.is_dir():
        raise LineamentError(f"{path}: cannot write a run: not a folder")
    if folder.checkpoint.exists():
        folder.check_continues(recipe)
        state = folder.read_state()
    torch.manual_seed(recipe.seed)
    network = build_network(recipe.model, load_weights=not state)
    if state:
        folder.load_into(network)
    elif recipe.model.start_from:
        _start_from(RunFolder(recipe.model.start_from), network, recipe)

    splits = prepare(recipe, reporter)
    people = int(splits.train.people.max()) + 1
    data = f"{len(splits.train):,} faces of {people:,} people"
    if state and state["data"] != data:
        raise LineamentError(f"{path}: began on {state['data']}, and there are now {data}; start a new run")
    steps = recipe.schedule.steps or recipe.schedule.epochs * -(-len(splits.train) // recipe.batch.size)
    start = state["global_step"] if state else 0
    rows: list[Row] = state["curves"] if state else []
    learner = Learner(recipe, network, people, steps)
    if start >= steps or reached_goal(learner, rows):
        reporter.note(f"{path}: already finished, at step {start:,}")
        return rows

    inputs, held_out, unseen = _inputs(recipe, splits, network, reporter)
    monitor = Monitor(learner, folder, partial(validate, learner, held_out, unseen), reporter, rows, data)
    with _claimed(folder, recipe), quiet_lightning():
        reporter.note(f"{f'resuming at step {start:,}' if start else 'training'} on {data}")
        trainer = build_trainer(recipe, steps, monitor, WholeCheckpoints(folder))
        try:
            resumed = folder.checkpoint if state else None
            trainer.fit(learner, datamodule=Batches(recipe, inputs, start), ckpt_path=resumed, weights_only=True)
        except DivergedError:
            kept = f"{folder.checkpoint} is the last good one" if folder.checkpoint.exists() else "none was saved yet"
            raise LineamentError(
                f"{path}: the loss turned NaN after step {trainer.global_step:,}; of the checkpoints, {kept}. "
                "Try lower schedule.rates"
            ) from None
    return rows


def _start_from(earlier: RunFolder, network: FaceNetwork, recipe: Recipe) -> None:
    earlier.read_recipe()
    earlier.load_into(network)
    if recipe.model.backbone == "sface":  # the teacher, the cache and the export all take frozen stages for SFace's own
        original = pretrained_sface()[0].state_dict()
        if not all(tensor.equal(original[name]) for name, tensor in network.frozen.state_dict().items()):
            raise LineamentError(f"{earlier.path}: tuned stages that this recipe freezes; raise model.tuned_stages")


def _inputs(recipe: Recipe, splits: Splits, network: FaceNetwork, reporter: Reporter) -> list[Inputs]:
    groups = ((splits.train, recipe.data.mirror), (splits.held_out, False), (splits.validation, False))
    if not recipe.machine.cache_features:
        return [Inputs(faces) for faces, _ in groups]
    return [cached_inputs(faces, sface_tensor(network.frozen_stages), mirror, reporter) for faces, mirror in groups]


@contextmanager
def _claimed(folder: RunFolder, recipe: Recipe) -> Iterator[None]:
    """Two runs in one folder would overwrite each other's checkpoints."""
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
