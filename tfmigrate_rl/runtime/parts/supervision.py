"""Checkpoints that are saved by the clock while a program trains."""

from __future__ import annotations

import os
import threading
from typing import Any

import tensorflow as tf


class Supervisor:
    """Inside of its `with` block, the end of the input ends training and is no error."""

    def __init__(
        self,
        logdir: Any,
        saver: Any,
        global_step: Any,
        save_model_secs: Any = 600,
        checkpoint_basename: str = "model.ckpt",
        summary_writer: Any = None,
        last_step: Any = None,
        saves_at_end: bool = False,
    ) -> None:
        self.logdir, self.saver, self.global_step = logdir, saver, global_step
        self.save_path = logdir and os.path.join(logdir, checkpoint_basename)
        self.summary_writer, self.coord = summary_writer, tf.train.Coordinator()
        self._period = save_model_secs if logdir and saver else None
        self._last_step, self._saves_at_end = last_step, saves_at_end
        self._has_asked, self._has_ended = False, threading.Event()

    def latest_checkpoint(self) -> str | None:
        return tf.train.latest_checkpoint(self.logdir) if self.logdir and self.saver else None

    def start(self) -> None:
        """Call it once the variables have their values."""
        self.coord.clear_stop()
        self._has_ended.clear()
        if self._period:
            os.makedirs(self.logdir, exist_ok=True)
            self._save()
            threading.Thread(target=self._keep_saving, daemon=True).start()

    def _keep_saving(self) -> None:
        while not self._has_ended.wait(self._period):
            self._save()

    def _save(self) -> None:
        self.saver.save(self.save_path, self.global_step)

    def summary_computed(self, summary: Any, global_step: Any = None) -> None:
        if global_step is None and self.global_step is not None:
            global_step = int(self.global_step)
        self.summary_writer.add_summary(summary, global_step)

    def should_stop(self) -> bool:
        """A limit on the steps is looked at only after one has been taken."""
        may_be_over, self._has_asked = self._has_asked and self._last_step is not None, True
        is_over = may_be_over and int(self.global_step) >= self._last_step
        return bool(is_over or self.coord.should_stop())

    def request_stop(self, ex: Any = None) -> None:
        self._has_ended.set()
        self.coord.request_stop(ex)

    def stop(self, threads: Any = None) -> None:
        self.request_stop()
        self.coord.join(threads)
        if self.summary_writer:
            self.summary_writer.flush()

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: Any, *_: Any) -> bool:
        is_finished = kind is None or issubclass(kind, tf.errors.OutOfRangeError)
        if is_finished and self._period and self._saves_at_end:
            self._save()
        self.stop()
        return is_finished
