"""Registering, logging in and logging out."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from hotlap.errors import InputError
from hotlap.web.guard import status_of
from hotlap.web.studio.accounts import MAX_PASSWORD, MIN_PASSWORD, folded
from hotlap.web.visit import ThisVisit, Visit

router = APIRouter()
Text = Annotated[str, Form()]


def _form(visit: Visit, name: str = "", error: InputError | None = None) -> Response:
    status, lengths = status_of(error) if error else 200, (MIN_PASSWORD, MAX_PASSWORD)
    return visit.page("account", status, name=name, error=error, lengths=lengths)


@router.get("/login")
@router.get("/register")
def form(visit: ThisVisit) -> Response:
    return _form(visit)


@router.post("/register")
def register(visit: ThisVisit, name: Text = "", password: Text = "") -> Response:
    try:
        visit.limit("logins", visit.address)
        return visit.go_to("/", visit.studio.accounts.register(visit.identity, name, password))
    except InputError as error:
        return _form(visit, name, error)


@router.post("/login")
def log_in(visit: ThisVisit, name: Text = "", password: Text = "") -> Response:
    try:
        visit.limit("logins", visit.address)
        visit.limit("tries at this name", visit.address, folded(name))
        visit.limit("logins to this name", folded(name))
        return visit.go_to("/", visit.studio.accounts.log_in(visit.identity, name, password))
    except InputError as error:
        return _form(visit, name, error)


@router.post("/logout")
def log_out(visit: ThisVisit) -> Response:
    visit.studio.accounts.log_out(visit.token)
    return visit.go_to("/", token="")
