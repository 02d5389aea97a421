"""The pages of one's own populations, and of the shared one."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Response

from hotlap.web.studio.private import FAVOURITES_PER_PAGE, MAX_SIZE, MIN_SIZE, Choices
from hotlap.web.studio.tables import EVOLVED, RANDOM, BredGeneration
from hotlap.web.visit import Id, ThisVisit

router = APIRouter()
After = Annotated[int | None, Form()]
_SHOWCASE = 3


def _state(latest: BredGeneration) -> dict[str, Any]:
    return {"generation": latest.number, "state": latest.state, "begun": latest.attempts > 0}


@router.get("/")
def home(visit: ThisVisit) -> Response:
    studio = visit.studio
    return visit.page(
        "home",
        populations=studio.private.listed(visit.visitor_id),
        showcase=studio.shared.sheet(visit.visitor_id).cards[:_SHOWCASE],
        usual=Choices(),
        sizes=(MIN_SIZE, MAX_SIZE),
    )


@router.post("/populations")
def create(visit: ThisVisit, choices: Annotated[Choices, Form()]) -> Response:
    visit.admit()
    return visit.go_to(f"/populations/{visit.studio.private.create(visit.orderer(), choices)}")


@router.get("/populations/{population}")
def newest_generation(visit: ThisVisit, population: Id) -> Response:
    return visit.page("population", sheet=visit.studio.private.sheet(visit.visitor_id, population))


@router.get("/populations/{population}/generations/{number}")
def generation(visit: ThisVisit, population: Id, number: Id) -> Response:
    sheet = visit.studio.private.sheet(visit.visitor_id, population, number)
    return visit.page("population", sheet=sheet)


@router.get("/populations/{population}/generations")
def generations(visit: ThisVisit, population: Id) -> Response:
    found, summaries = visit.studio.private.history(visit.visitor_id, population)
    return visit.page("generations", population=found, summaries=summaries)


@router.get("/populations/{population}/status")
def status(visit: ThisVisit, population: Id) -> dict[str, Any]:
    return _state(visit.studio.private.latest(visit.visitor_id, population))


@router.post("/populations/{population}/evolve")
def evolve(visit: ThisVisit, population: Id, after: After = None) -> Response:
    visit.studio.private.order_next(visit.orderer(), population, after, EVOLVED)
    return visit.go_to(f"/populations/{population}")


@router.post("/populations/{population}/reset")
def reset(visit: ThisVisit, population: Id, after: After = None) -> Response:
    visit.studio.private.order_next(visit.orderer(), population, after, RANDOM)
    return visit.go_to(f"/populations/{population}")


@router.post("/populations/{population}/rename")
def rename(visit: ThisVisit, population: Id, name: Annotated[str, Form()]) -> Response:
    visit.studio.private.rename(visit.visitor_id, population, name)
    return visit.go_to(f"/populations/{population}")


@router.post("/populations/{population}/delete")
def delete(visit: ThisVisit, population: Id) -> Response:
    visit.studio.private.delete(visit.visitor_id, population)
    return visit.go_to("/")


@router.get("/favourites")
def favourites(visit: ThisVisit, page: Annotated[int, Query(ge=1, le=1_000_000)] = 1) -> Response:
    cards = visit.studio.private.favourites(visit.visitor_id, page)
    return visit.page(
        "favourites", cards=cards, page=page, is_full=len(cards) == FAVOURITES_PER_PAGE
    )


@router.get("/shared")
def shared(visit: ThisVisit) -> Response:
    population = visit.studio.shared
    sheet = population.sheet(visit.admit())
    votes = population.votes_in(sheet.shown.id) if sheet.shown else 0
    return visit.page("shared", sheet=sheet, votes=votes, needed=population.votes_needed)


@router.get("/shared/status")
def shared_status(visit: ThisVisit) -> dict[str, Any]:
    latest = visit.studio.shared.latest()
    return _state(latest) | {"votes": visit.studio.shared.votes_in(latest.id)}


@router.get("/hall-of-fame")
def hall_of_fame(visit: ThisVisit) -> Response:
    return visit.page("hall", cards=visit.studio.shared.hall_of_fame())
