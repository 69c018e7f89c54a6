"""Between steps: log, validate, save, and decide whether to stop."""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.plugins.io import TorchCheckpointIO
from torch import Tensor

from lineament.jobs.job import Job
from lineament.training.run_folder import LOSSES, SHARES, Row, RunFolder
from lineament.training.task import BaseLearner, DivergedError


class WholeCheckpoints(TorchCheckpointIO):
    """Saves each checkpoint whole, so a kill or a full disk leaves the one before."""

    def __init__(self, folder: RunFolder) -> None:
        super().__init__()
        self._folder = folder

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        self._folder.write_state(checkpoint)


class Monitor(Callback):
    """Logs, validates and saves. `rows` are the curves so far, and `data` describes the faces for a resumed run."""

    def __init__(
        self,
        learner: BaseLearner,
        folder: RunFolder,
        validate: Callable[[], Row],
        job: Job,
        rows: list[Row],
        data: str,
    ) -> None:
        self._learner, self._folder, self._validate, self._job = learner, folder, validate, job
        self.rows, self._data = rows, data
        self._recent: list[dict[str, Tensor]] = []
        self._clock = time.monotonic()

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._clock = time.monotonic()

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        machine, step = self._learner.machine, trainer.global_step
        self._recent.append({name: value.detach() for name, value in outputs.items()})
        last = step == self._learner.steps
        due = step % machine.validate_every == 0 or step in self._learner.phase_ends
        if last or due or step % machine.log_every == 0:
            row = self._close_row(step)
            if reached_goal(self._learner, self.rows):
                trainer.should_stop = last = True
            if trainer.is_global_zero:
                if last or due:
                    row |= self._validate()
                self._report(row)
            self._clock = time.monotonic()
        if last or step % machine.save_every == 0:
            self._save(trainer)
        self._job.update("Training", step, self._learner.steps)

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(curves=self.rows, data=self._data)

    def _close_row(self, step: int) -> Row:
        means = {name: torch.stack([each[name] for each in self._recent]).mean().item() for name in self._recent[0]}
        self._recent.clear()
        seconds = (self.rows[-1]["seconds"] if self.rows else 0) + time.monotonic() - self._clock
        rate = self._learner.rates(step - 1)[0]
        self.rows.append({"step": step, "seconds": round(seconds, 2), "rate": rate} | means)
        return self.rows[-1]

    def _report(self, row: Row) -> None:
        steps = self._learner.steps
        left = timedelta(seconds=round(row["seconds"] * (steps / row["step"] - 1)))
        figures = [f"{name} {row[name]:.3f}" for name in LOSSES if name in row]
        figures += [f"{name} {row[name]:.1%}" for name in SHARES if name in row]
        self._job.note(f"step {row['step']:,} of {steps:,}, {left} to go: {', '.join(figures)}")
        self._folder.write_table(self.rows)

    def _save(self, trainer: Trainer) -> None:
        finite = all(tensor.isfinite().all() for tensor in self._learner.state_dict().values())
        if not trainer.strategy.reduce_boolean_decision(finite):
            raise DivergedError
        trainer.save_checkpoint(self._folder.checkpoint, weights_only=False)  # with the optimiser's state
        if trainer.is_global_zero:
            self._folder.write_chart(self.rows)


def reached_goal(learner: BaseLearner, rows: list[Row]) -> bool:
    goal = learner.goal
    return (
        goal is not None and bool(rows) and rows[-1]["accuracy"] > goal and rows[-1]["step"] >= learner.unsettled_steps
    )
