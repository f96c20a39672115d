"""Watching a training in the test's own process. The news goes straight to a `WatchedTraining`, with no socket."""

import json
from contextlib import contextmanager
from unittest.mock import patch

from nablab.watch.messages import Invitation
from nablab.watch.monitor.diagnosis import wants_trials
from nablab.watch.monitor.monitor import NEWS
from nablab.watch.monitor.training import WatchedTraining
from nablab.watch.recorder import recorder, schedule
from nablab.watch.recorder.attaching import Attachment


class DirectLink:
    def __init__(self, training):
        self.training, self.orders = training, []
        training.connect(lambda order, value: self.orders.append({"order": order, "value": value}))

    def send(self, message):
        self.training.take(news := NEWS.validate_python(json.loads(json.dumps(message, default=vars))))
        if news.question:
            self.training.end()
            self.orders.append(
                {"order": "answer", "value": news.question == "ending" and wants_trials(self.training)}
            )

    def receive(self, seconds=0):
        if seconds and not self.orders:
            self.training.on_wait()
        orders, self.orders = self.orders, []
        return orders

    def close(self):
        pass


@contextmanager
def watching(memory_mb=256, every_step=False, has_faults=False):
    """The looks follow the steps alone, and each step obeys the waiting orders, so nothing depends on the clock."""
    training = WatchedTraining("test.py")
    training.link = DirectLink(training)
    training.on_wait = lambda: training.order("pause", False)  # what the user does during a pause
    with (
        patch.multiple(recorder, Link=lambda _: training.link, POLL_SECONDS=1e-12),
        patch.multiple(
            schedule, ALLOWANCE_SECONDS=1e9, LOOK_SECONDS=1e9, GROWTH=1 if every_step else schedule.GROWTH
        ),
    ):
        attachment = Attachment(Invitation(0, "", "", memory_mb, False))
        training.attachment = attachment
        try:
            yield training
        finally:
            attachment.close()
    assert has_faults == any("fault of its own" in note for note in training.news.notes), training.news.notes


def kinds(training):
    return [finding.kind for finding in training.findings]
