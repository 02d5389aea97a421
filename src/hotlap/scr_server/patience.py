"""How long to wait for a client's action, when the user has set no timeout.

An action carries no tick number, so a skipped reply looks like a slow one until the client speaks
again. A client is therefore waited for as if in lock-step until it has been seen to skip.
"""

from dataclasses import dataclass

FIRST_WAIT_S = 5.0  # Longer than a busy machine holds a process up.
_FURTHER_WAIT_S = 0.5
_SKIPS_COST_S = 0.001  # Of the mean tick, so the more often a client skips, the less each may cost.
_LEAST_WAIT_S = 0.003
_REPLY_MARGIN = 4.0  # Times the client's usual time to reply.
_REPLY_MEMORY = 0.05
_GONE_AFTER = 20  # Unanswered states in a row, and at least this many times as many as is usual.
_GONE_MARGIN = 4


@dataclass
class Patience:
    """One client's record of replies."""

    states: int = 0
    skips: int = 0  # States that it left unanswered, and then answered a later one.
    owed: int = 0  # States that it has not answered since it last caught up.
    reply_s: float = 0.0  # How long it usually takes.

    def note_state(self) -> None:
        self.states += 1
        self.owed += 1

    def note_reply(self, after_s: float) -> None:
        if self.owed == 1 or self.skips:
            self.reply_s += _REPLY_MEMORY * (after_s - self.reply_s)
        self.owed = max(self.owed - 1, 0)

    def write_off(self) -> None:
        """It has replied and fallen silent, so what it still owes was skipped."""
        self.skips += self.owed
        self.owed = 0

    @property
    def is_gone(self) -> bool:
        usual_run = self.skips / max(self.states - self.skips - self.owed, 1)
        return self.owed > max(_GONE_AFTER, _GONE_MARGIN * usual_run)

    @property
    def catching_up_s(self) -> float:
        """The pause after which a client that owes replies is taken to have skipped them."""
        return 0.0 if self.skips else _FURTHER_WAIT_S + _REPLY_MARGIN * self.reply_s

    def wait_s(self, *, holds_others_up: bool) -> float:
        """For the answer to the latest state."""
        least_s = max(_REPLY_MARGIN * self.reply_s, _LEAST_WAIT_S)
        if self.is_gone:
            # Alone, the race keeps, so that its user can start the client again.
            return 0.0 if holds_others_up else FIRST_WAIT_S
        if self.skips:
            return max(least_s, min(_SKIPS_COST_S * self.states / self.skips, FIRST_WAIT_S))
        return max(least_s, FIRST_WAIT_S if self.owed <= 1 else _FURTHER_WAIT_S)
