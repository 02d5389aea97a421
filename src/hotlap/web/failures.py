"""A refusal or a fault as one sentence: in a page, or as JSON for a script."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import IntegrityError, OperationalError
from starlette.exceptions import HTTPException

from hotlap.errors import EngineError, InputError, LimitError, NotFoundError
from hotlap.web.visit import Visit

_log = logging.getLogger(__name__)


def status_of(error: InputError) -> int:
    return {NotFoundError: 404, LimitError: 429}.get(type(error), 400)


def _explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, InputError):
        return status_of(error), str(error)
    if isinstance(error, HTTPException):
        return (
            error.status_code,
            "There is no such page." if error.status_code == 404 else error.detail,
        )
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["loc"][0] == "path":
            return 404, "There is no such page."
        return 400, f"{first['loc'][-1]}: {first['msg'].removeprefix('Value error, ')}"
    if isinstance(error, IntegrityError):
        return 409, "It has just been changed elsewhere. Load the page again."
    _log.warning("A request failed: %s", getattr(error, "orig", error))
    if isinstance(error, OperationalError):
        return 503, "The database does not answer. Try again in a moment."
    return 500, str(error) if isinstance(error, EngineError) else "The studio has a fault."


def _answer(request: Request, error: Exception) -> Response:
    status, message = _explained(error)
    if "application/json" in request.headers.get("accept", ""):
        return JSONResponse({"error": message}, status)
    nobody = {"identity": None} if status >= 500 else {}
    return Visit(request).page("failure", status, message=message, **nobody)


def explain_failures(app: FastAPI) -> None:
    refusals = InputError, HTTPException, RequestValidationError
    for kind in (*refusals, EngineError, IntegrityError, OperationalError, Exception):
        app.add_exception_handler(kind, _answer)
