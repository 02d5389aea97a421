"""Waking workers through Redis. Orders are in the database, so a ring that is lost only delays one.

Each ring names the studio's database. That is how a worker learns that it was given another.
"""

import time
from threading import Event

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from hotlap.errors import InputError
from hotlap.web.trouble import Trouble

ROUND_S = 1.0
_WAIT_S = 5


class Bell:
    def __init__(self, url: str) -> None:
        waits = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _WAIT_S)
        try:
            self._redis = Redis.from_url(url, retry=Retry(NoBackoff(), 0), **waits)
            self._redis.ping()
        except ValueError:
            raise InputError("queue: give redis://HOST:PORT/NUMBER") from None
        except RedisError as error:
            raise InputError(f"queue: cannot open it: {error}") from None
        # Channels belong to the whole of Redis, and not to one of its numbered databases.
        self._channel = f"hotlap:{self._redis.get_connection_kwargs().get('db', 0)}"
        self._ear = self._redis.pubsub(ignore_subscribe_messages=True)
        self._trouble = Trouble("The queue is down, so workers may take a second to start")

    def keep_ringing(self, studio: str, wanted: Event, stop: Event) -> None:
        """Ring whenever `wanted` is set, and once a round. No request waits for Redis."""
        while not stop.is_set():
            wanted.clear()
            try:
                self._redis.publish(self._channel, studio)
                self._trouble.end()
            except RedisError as error:
                self._trouble.note(error)
            wanted.wait(ROUND_S)

    def listen(self) -> str | None:
        """Wait a round at most. Returns the studio that rang."""
        try:
            if not self._ear.subscribed:
                self._ear.subscribe(self._channel)
            heard = self._ear.get_message(timeout=ROUND_S)
        except RedisError as error:
            self._trouble.note(error)
            self._ear.close()
            time.sleep(ROUND_S)
            return None
        if heard:
            self._trouble.end()
        return heard and heard["data"].decode(errors="replace")
