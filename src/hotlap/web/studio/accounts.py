"""Who a visitor is: anonymous by a token alone, or registered with a name and password."""

import hashlib
import secrets
import time
import unicodedata
from threading import Semaphore
from typing import NamedTuple

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from hotlap.errors import InputError
from hotlap.validation import Model, Name, validated
from hotlap.web.studio.database import Database
from hotlap.web.studio.tables import (
    BredPopulation,
    Login,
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
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _new_token(session: Session, visitor_id: int) -> str:
    token, expires_s = secrets.token_urlsafe(32), time.time() + LOGIN_S
    session.add(Login(token_hash=_hashed(token), visitor_id=visitor_id, expires_s=expires_s))
    return token


def _take_over(session: Session, guest: Identity | None, visitor_id: int) -> None:
    """Move an anonymous visitor's work to an account, whose own votes stand."""
    if guest is None or guest.name is not None:
        return
    voted = select(Vote.track_id).where(Vote.visitor_id == visitor_id)
    votes = update(Vote).where(Vote.visitor_id == guest.id, Vote.track_id.not_in(voted))
    session.execute(votes.values(visitor_id=visitor_id))
    owned = update(BredPopulation).where(BredPopulation.owner_id == guest.id)
    session.execute(owned.values(owner_id=visitor_id))
    session.execute(delete(Visitor).where(Visitor.id == guest.id, Visitor.name.is_(None)))


class Accounts:
    """Guests and accounts. Each way in returns a new token, of which only a hash is kept."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # Checked for an unknown name, so that the wait does not tell which names exist.
        self._decoy = _HASHER.hash(secrets.token_hex())

    def identify(self, token: str) -> Identity | None:
        row = self._database.row(_BY_TOKEN, token_hash=_hashed(token), now_s=time.time())
        return Identity(*row) if row else None

    def admit_guest(self) -> tuple[Identity, str]:
        with self._database.writing() as session:
            session.add(visitor := Visitor(created_s=time.time()))
            session.flush()
            return Identity(visitor.id, None), _new_token(session, visitor.id)

    def register(self, guest: Identity | None, name: str, password: str) -> str:
        name = validated(_Named, {"name": name}).name
        if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
            raise InputError(f"A password has {MIN_PASSWORD} to {MAX_PASSWORD} characters.")
        with _HASHING:
            password_hash = _HASHER.hash(password)
        try:
            with self._database.writing() as session:
                is_guest = guest is not None and guest.name is None
                # A guest keeps its number, and with it its sample of the shared tracks.
                visitor = session.get(Visitor, guest.id) if guest and is_guest else None
                session.add(visitor := visitor or Visitor(created_s=time.time()))
                visitor.name, visitor.folded_name = name, folded(name)
                visitor.password_hash = password_hash
                session.flush()
                session.execute(delete(Login).where(Login.visitor_id == visitor.id))
                return _new_token(session, visitor.id)
        except IntegrityError:
            raise InputError("That name is taken.") from None

    def log_in(self, guest: Identity | None, name: str, password: str) -> str:
        named = select(Visitor).where(Visitor.folded_name == folded(name))
        with self._database.reading() as session:
            visitor = session.scalar(named) if name.isprintable() else None
        try:
            with _HASHING:
                _HASHER.verify((visitor and visitor.password_hash) or self._decoy, password)
        except VerificationError:
            raise InputError("The name or the password is wrong.") from None
        assert visitor
        with self._database.writing() as session:
            _take_over(session, guest, visitor.id)
            return _new_token(session, visitor.id)

    def log_out(self, token: str) -> None:
        with self._database.writing() as session:
            ended = (Login.token_hash == _hashed(token)) | (Login.expires_s < time.time())
            session.execute(delete(Login).where(ended))
