"""The pages of championships and comparisons."""

from fastapi import Response
from fastapi.responses import FileResponse

from hotlap.championships.report import REPORT
from hotlap.errors import NotFoundError
from hotlap.web.live.championships import public_files, replays_in, summarise_championship
from hotlap.web.visit import ThisVisit, page_router

router = page_router()
# A report and an SVG picture have styles of their own. They come from the disk, so whatever else
# they may hold must not run as a page of this site.
_SANDBOXED = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; "
    "frame-ancestors 'none'"
}


@router.get("/championships/{name}")
def championship_page(visit: ThisVisit, name: str) -> Response:
    folder = visit.library.championship(name)
    return visit.page(
        "championship",
        path="/runs",
        championship=summarise_championship(name, folder),
        tables=[file for file in public_files(folder) if file != REPORT],
        replays=list(replays_in(folder)),
    )


@router.get("/championships/{name}/{file}")
def championship_file(visit: ThisVisit, name: str, file: str) -> Response:
    if file not in public_files(folder := visit.library.championship(name)):
        raise NotFoundError("file")
    return FileResponse(folder / file, headers=_SANDBOXED if file == REPORT else None)


@router.get("/comparisons/{name}")
def comparison_page(visit: ThisVisit, name: str) -> Response:
    result = visit.library.comparison(name).result
    return visit.page("comparison", path="/runs", name=name, result=result)


@router.get("/comparisons/{name}/picture")
def comparison_picture(visit: ThisVisit, name: str) -> Response:
    return FileResponse(visit.library.comparison(name).picture, headers=_SANDBOXED)
