"""The page on which a visitor uploads circuits, to race and watch on."""

from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from hotlap.errors import InputError
from hotlap.storage import MB
from hotlap.validation import Name, validated
from hotlap.web.failures import explained
from hotlap.web.studio.uploads import KINDS, MAX_UPLOAD_BYTES, read_upload
from hotlap.web.visit import Id, Once, ThisVisit, Visit, page_router
from hotlap.world.tracks.line_options import LineOptions

router = page_router()
_MAX_FIELDS = 20


class _UploadForm(LineOptions):
    KEY_NOUN = "field"

    name: Name | None = None
    once: Once = None


def _page(visit: Visit, status: int = 200, **values: Any) -> Response:
    limits = {"kinds": KINDS, "max_bytes": MAX_UPLOAD_BYTES}
    circuits = visit.studio.circuits.listed(visit.visitor_id)
    values = {"error": None, "given": {}} | values
    return visit.page("circuits", status, circuits=circuits, **limits, **values)


@router.get("/circuits")
def circuits_page(visit: ThisVisit) -> Response:
    return _page(visit)


def _keep(visit: Visit, file: UploadFile, form: _UploadForm) -> Response:
    if len(content := file.file.read()) > MAX_UPLOAD_BYTES:
        raise InputError(f"A file may have {MAX_UPLOAD_BYTES // MB} MB.")
    options = LineOptions(**form.model_dump(include=set(LineOptions.model_fields)))
    columns = read_upload(file.filename or "", content, form.name, options, visit.library.torcs_dir)
    kept = visit.studio.circuits.add(visit.admit(form.once), columns)
    return (
        visit.json({"id": kept}) if visit.wants_json else visit.go_to(f"/circuits#circuit-{kept}")
    )


@router.post("/circuits")
async def upload(visit: ThisVisit, request: Request) -> Response:
    """Reading a file takes seconds, so uploads queue apart from pages."""
    visit.limit("uploads", visit.address)
    async with request.form(max_files=1, max_fields=_MAX_FIELDS) as fields:
        given = {name: value for name, value in fields.items() if value and isinstance(value, str)}
        file = fields.get("file")
        try:
            if not (isinstance(file, UploadFile) and file.filename):
                raise InputError("Choose a file first.")
            form = validated(_UploadForm, given)
            return await request.app.state.uploads.run(_keep, visit, file, form)
        except InputError as error:
            if visit.wants_json:
                raise
            status, message = explained(error)
            return await run_in_threadpool(_page, visit, status, error=message, given=given)


@router.post("/circuits/{circuit}/delete")
def delete(visit: ThisVisit, circuit: Id) -> Response:
    visit.studio.circuits.delete(visit.visitor_id, circuit)
    return visit.go_to("/circuits")
