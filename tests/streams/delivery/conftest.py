import contextlib
import time

import pytest

from streams.delivery.channels import Webhook
from streams.delivery.pager import Pager
from streams.runtime.destination import Delivery


class Clock:
    """The pagers' time, which moves only when a test moves it."""

    def __init__(self):
        self.now = time.time()

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def connect(store, files, clock):
    """Adds a webhook, and gives a function that delivers all that waits for it."""
    with contextlib.ExitStack() as stack:

        def connect(url, hold=900):
            delivery = Delivery(
                store, Pager(store, Webhook(url, "https://console/"), hold, now=clock)
            )
            stack.callback(delivery.close)
            delivery.prepare()

            def deliver():
                while delivery.step():
                    pass
                delivery.step()

            return deliver

        yield connect


@pytest.fixture
def news(connect, receiver):
    """Gives what the webhook has been told since it was last asked."""
    deliver = connect(receiver.url)

    def news():
        deliver()
        told = receiver.told()
        receiver.taken.clear()
        return told

    return news
