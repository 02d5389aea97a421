"""Registering, logging in and out, and changing a password."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Form, Response

from hotlap.errors import InputError
from hotlap.web.failures import explained
from hotlap.web.studio.accounts import MAX_PASSWORD, MIN_PASSWORD, folded
from hotlap.web.visit import ThisVisit, Visit, page_router

router = page_router()
Text = Annotated[str, Form()]


def _form(visit: Visit, name: str = "", status: int = 200, error: str | None = None) -> Response:
    news = {"error": error, "is_changed": not error and "changed" in visit.request.query_params}
    return visit.page("account", status, name=name, lengths=(MIN_PASSWORD, MAX_PASSWORD), **news)


def _count_guess(visit: Visit, name: str) -> None:
    visit.limit("tries at this name", visit.address, folded(name))
    visit.limit("logins to this name", folded(name))


def _enter(
    visit: Visit, name: str, attempt: Callable[[], str | None], refusal: str, path: str = "/"
) -> Response:
    """Go on with the token that `attempt` gives, or show the form again."""
    try:
        visit.limit("logins", visit.address)
        token = attempt()
    except InputError as error:
        return _form(visit, name, *explained(error))
    return visit.go_to(path, token) if token else _form(visit, name, 400, refusal)


def _logged_in(visit: Visit, name: str, password: str) -> str | None:
    _count_guess(visit, name)
    return visit.studio.accounts.log_in(visit.identity, name, password)


@router.get("/login")
@router.get("/register")
def form(visit: ThisVisit) -> Response:
    return _form(visit)


@router.post("/register")
def register(visit: ThisVisit, name: Text = "", password: Text = "") -> Response:
    def attempt() -> str | None:
        # A second click finds the name taken by the first, whose answer the browser has dropped.
        token = visit.studio.accounts.register(visit.identity, name, password)
        return token or _logged_in(visit, name, password)

    return _enter(visit, name, attempt, "That name is taken.")


@router.post("/login")
def log_in(visit: ThisVisit, name: Text = "", password: Text = "") -> Response:
    refusal = "The name or the password is wrong."
    return _enter(visit, name, lambda: _logged_in(visit, name, password), refusal)


@router.get("/password")
def password_form(visit: ThisVisit) -> Response:
    if visit.identity and visit.identity.name:
        return _form(visit, visit.identity.name)
    return visit.go_to("/login")


@router.post("/password")
def change_password(
    visit: ThisVisit, name: Text = "", old: Text = "", password: Text = ""
) -> Response:
    def attempt() -> str | None:
        _count_guess(visit, name)
        return visit.studio.accounts.change_password(name, old, password)

    return _enter(visit, name, attempt, "The old password is wrong.", "/password?changed")


@router.post("/logout")
def log_out(visit: ThisVisit) -> Response:
    visit.studio.accounts.log_out(visit.token)
    return visit.go_to("/", token="")
