"""Who a visitor is: anonymous by a token alone, or registered with a name and password."""

import hashlib
import secrets
import time
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from threading import Semaphore
from typing import NamedTuple

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from hotlap.errors import InputError, did_you_mean
from hotlap.text import is_one_line, visible
from hotlap.validation import Model, Name, validated
from hotlap.web.studio.database import Database
from hotlap.web.studio.tables import (
    BredPopulation,
    Login,
    UploadedCircuit,
    Visitor,
    Vote,
)

LOGIN_S = 365 * 24 * 3600
MIN_PASSWORD, MAX_PASSWORD = 8, 200
_HASHER = PasswordHasher()
_HASHING = Semaphore(2)  # Each hash takes 64 MB.
_BY_TOKEN = (
    select(Visitor.id, Visitor.name)
    .join(Login)
    .where(Login.token_hash == bindparam("token_hash"), Login.expires_s > bindparam("now_s"))
)


class Identity(NamedTuple):
    id: int
    name: str | None


class _Named(Model):
    name: Name


def folded(name: str) -> str:
    """The same for names that look alike, so that nobody passes for another by an unseen mark."""
    return unicodedata.normalize("NFKC", visible(name)).strip().casefold()


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _new_token(session: Session, visitor_id: int, token: str | None = None) -> str:
    token, expires_s = token or secrets.token_urlsafe(32), time.time() + LOGIN_S
    session.add(Login(token_hash=_hashed(token), visitor_id=visitor_id, expires_s=expires_s))
    return token


def take_turn(session: Session, visitor_id: int) -> Visitor | None:
    """Lock a visitor's row, or a burst of their requests would pass the checks together."""
    return session.get(Visitor, visitor_id, with_for_update=True)


def _still_a_guest(session: Session, identity: Identity | None) -> Visitor | None:
    visitor = take_turn(session, identity.id) if identity else None
    return visitor if visitor and visitor.name is None else None


def _password_hash(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise InputError(f"A password has {MIN_PASSWORD} to {MAX_PASSWORD} characters.")
    with _HASHING:
        return _HASHER.hash(password)


def _named(database: Database, name: str) -> Visitor | None:
    with database.reading() as session:
        named = select(Visitor).filter_by(folded_name=folded(name))
        return session.scalar(named) if is_one_line(name.strip()) else None


def _set_password(session: Session, visitor_id: int, password_hash: str) -> None:
    """This also ends every login."""
    session.execute(update(Visitor).filter_by(id=visitor_id).values(password_hash=password_hash))
    session.execute(delete(Login).filter_by(visitor_id=visitor_id))


def reset_password(database: Database, name: str) -> tuple[str, str]:
    """Give an account a random password. Returns its name as it was registered, and that."""
    if not ((visitor := _named(database, name)) and visitor.name):
        with database.reading() as session:
            names = filter(None, session.scalars(select(Visitor.folded_name)))
            raise InputError(f"no account is named {name!r:.70}{did_you_mean(name, names)}")
    password = "-".join(secrets.token_hex(2) for _ in range(4))
    password_hash = _password_hash(password)
    with database.writing() as session:
        _set_password(session, visitor.id, password_hash)
    return visitor.name, password


class Accounts:
    """Guests and accounts. Each way in returns a new token, of which only a hash is kept."""

    def __init__(self, database: Database, on_merge: Callable[[Session, int, int], None]) -> None:
        """`on_merge` is told a guest's id and an account's, before the one goes into the other."""
        self._database, self._on_merge = database, on_merge
        # Checked for an unknown name, so that the wait does not tell which names exist.
        self._decoy = _HASHER.hash(secrets.token_hex())

    def identify(self, token: str) -> Identity | None:
        row = self._database.row(_BY_TOKEN, token_hash=_hashed(token), now_s=time.time())
        return Identity(*row) if row else None

    def admit_guest(self, secret: str | None = None) -> tuple[Identity, str]:
        """A new guest. A form that is sent again before its cookie arrives has the same `secret`,
        and gets the same guest."""
        token = _hashed(f"guest {secret or secrets.token_urlsafe(32)}")
        with suppress(IntegrityError), self._database.writing() as session:
            session.add(visitor := Visitor(created_s=time.time()))
            session.flush()
            return Identity(visitor.id, None), _new_token(session, visitor.id, token)
        if identity := self.identify(token):
            return identity, token
        return self.admit_guest()

    def register(self, guest: Identity | None, name: str, password: str) -> str | None:
        """Returns None if the name is taken."""
        name, password_hash = validated(_Named, {"name": name}).name, _password_hash(password)
        with suppress(IntegrityError), self._database.writing() as session:
            # A guest keeps its number, and with it its sample of the shared tracks.
            session.add(visitor := _still_a_guest(session, guest) or Visitor(created_s=time.time()))
            visitor.name, visitor.folded_name = name, folded(name)
            session.flush()
            _set_password(session, visitor.id, password_hash)
            return _new_token(session, visitor.id)
        return None

    def _verified(self, name: str, password: str) -> Visitor | None:
        visitor = _named(self._database, name)
        with suppress(VerificationError), _HASHING:
            _HASHER.verify((visitor and visitor.password_hash) or self._decoy, password)
            return visitor
        return None

    def _take_over(self, session: Session, guest_id: int, visitor_id: int) -> None:
        """Move an anonymous visitor's work to an account, whose own votes stand."""
        take_turn(session, visitor_id)
        self._on_merge(session, guest_id, visitor_id)
        voted = select(Vote.track_id).where(Vote.visitor_id == visitor_id)
        votes = update(Vote).where(Vote.visitor_id == guest_id, Vote.track_id.not_in(voted))
        session.execute(votes.values(visitor_id=visitor_id))
        for table in (BredPopulation, UploadedCircuit):
            session.execute(update(table).filter_by(owner_id=guest_id).values(owner_id=visitor_id))
        session.execute(delete(Visitor).filter_by(id=guest_id))

    def log_in(self, guest: Identity | None, name: str, password: str) -> str | None:
        """Returns None if the name or the password is wrong."""
        if not (visitor := self._verified(name, password)):
            return None
        with self._database.writing() as session:
            if found := _still_a_guest(session, guest):
                self._take_over(session, found.id, visitor.id)
            return _new_token(session, visitor.id)

    def change_password(self, name: str, old: str, new: str) -> str | None:
        """End all other logins too. Returns None if the old password is wrong."""
        # The second of two clicks finds the new password in place.
        if not (visitor := self._verified(name, old) or self._verified(name, new)):
            return None
        password_hash = _password_hash(new)
        with self._database.writing() as session:
            _set_password(session, visitor.id, password_hash)
            return _new_token(session, visitor.id)

    def log_out(self, token: str) -> None:
        with self._database.writing() as session:
            ended = (Login.token_hash == _hashed(token)) | (Login.expires_s < time.time())
            session.execute(delete(Login).where(ended))
