"""How a refusal or a fault is told. That is one sentence: in a page, or as JSON for a script."""

import logging
from contextlib import suppress

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import IntegrityError, OperationalError
from starlette.exceptions import HTTPException

from hotlap.errors import EngineError, InputError, LimitError, NotFoundError
from hotlap.validation import plain_reason
from hotlap.web.trouble import Trouble
from hotlap.web.visit import Visit
from hotlap.web.wording import sentence

_NO_PAGE = "There is no such page."
_BY_STATUS = {404: _NO_PAGE, 405: "This address does not take that kind of request."}
_EXPECTED = InputError, HTTPException, RequestValidationError, IntegrityError, OperationalError
_log = logging.getLogger(__name__)
_outage = Trouble("Requests fail, as the database does not answer")


def explained(error: Exception) -> tuple[int, str]:
    """Its status, and its sentence."""
    if isinstance(error, InputError):
        return {NotFoundError: 404, LimitError: 429}.get(type(error), 400), sentence(str(error))
    if isinstance(error, HTTPException):
        return error.status_code, _BY_STATUS.get(error.status_code, "That form cannot be read.")
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["loc"][0] == "path":
            return 404, _NO_PAGE
        names = map(str, first["loc"][1:2])
        return 400, sentence(": ".join([*names, plain_reason(first, "field")]))
    if isinstance(error, IntegrityError):
        return 409, "It has just been changed elsewhere. Load the page again."
    if isinstance(error, OperationalError):
        return 503, "The database does not answer. Try again in a moment."
    if isinstance(error, EngineError):
        return 500, sentence(str(error))
    return 500, "The studio has a fault."


def log_fault(error: Exception) -> None:
    """Log it, unless it is the visitor's doing."""
    if isinstance(error, OperationalError):
        _outage.note(error)
    elif not isinstance(error, _EXPECTED):
        _log.error("A request failed: %s", error, exc_info=not isinstance(error, EngineError))


def _answer(request: Request, error: Exception) -> Response:
    # Uvicorn logs the others, with their tracebacks.
    if isinstance(error, OperationalError | EngineError):
        log_fault(error)
    (status, message), visit = explained(error), Visit(request)
    if visit.wants_json:
        return JSONResponse({"error": message}, status)
    if status < 500:
        with suppress(OperationalError):
            return visit.page("failure", status, message=message)
    return visit.page("failure", status, message=message, identity=False)


def explain_failures(app: FastAPI) -> None:
    for kind in (*_EXPECTED, EngineError, Exception):
        app.add_exception_handler(kind, _answer)
