"""Sending the sites' periods to MLflow in the background, and keeping them while it is away."""

import asyncio
import logging
import time
from collections import deque
from typing import Any

from pedcast.errors import UserError
from pedcast.serving.status import SiteStatus
from pedcast.serving.workers import Worker

SEND_EVERY = 5.0  # seconds
MAX_WAITING = 1440  # periods of one site and model, which is a day; the oldest are dropped
log = logging.getLogger(__name__)


class PeriodLog:
    def __init__(self, registry: Worker, enabled: bool) -> None:
        self.registry, self.enabled = registry, enabled
        self.problem: str | None = None
        self._waiting: dict[tuple[str, str], deque[dict[str, Any]]] = {}

    def add(self, status: SiteStatus) -> None:
        if self.enabled and status.periods:
            waiting = self._waiting.setdefault((status.name, status.model), deque(maxlen=MAX_WAITING))
            waiting.extend(period | {"ended_at": time.time()} for period in status.periods)

    async def keep_sending(self) -> None:
        while True:
            await asyncio.sleep(SEND_EVERY)
            await self.send()

    async def send(self) -> None:
        for key in list(self._waiting):
            periods = self._waiting.pop(key)
            try:
                sent, problem = await self.registry.call("log", *key, list(periods)), None
            except UserError as error:
                sent, problem = False, f"The monitor's periods are kept until they can be logged: {error}"
            if problem and not self.problem:
                log.warning(problem)
            self.problem = problem
            if not sent:
                periods.extend(self._waiting.pop(key, ()))
                self._waiting[key] = periods
                return
