"""Scores and orders in a browser: none is lost, doubled or given to another card."""

import secrets

import pytest
from browsers import browsing, relayed, wait_until
from playwright.sync_api import expect
from studios import Visitor, scores_on, sql, tracks_on

pytestmark = pytest.mark.slow


def press(page, card, name):
    page.locator(".card").nth(card).get_by_role("button", name=name, exact=True).click()


def account():
    return {"name": f"Visitor {secrets.token_hex(4)}", "password": "long enough"}


def fill_in(page, details):
    page.get_by_label("Name").fill(details["name"])
    page.get_by_label("Password").fill(details["password"])


def click_twice(page, button):
    """The second comes when the server has had the first, and its answer is on the way."""
    button.evaluate("(button) => { button.click(); setTimeout(() => button.click(), 1200); }")


def kinds(server, path):
    query = "select kind from generations where population_id = ? order by number"
    return [kind for (kind,) in sql(server.data, query, path.split("/")[-1])]


def test_a_vote_that_failed_is_sent_again(server, open_page, visitor):
    with relayed(server.url) as line:
        page = open_page(f"{line.url}/shared", visitor)
        line.is_down = True
        press(page, 0, "Like")
        press(page, 1, "Dislike")
        expect(page.get_by_role("alert")).to_contain_text("Trying again")
        line.is_down = False
        expect(page.get_by_role("alert")).to_be_hidden()
    assert list(scores_on(visitor.get("/shared")).values()) == [5, 1]


def test_a_vote_whose_answer_is_lost_is_never_called_unsaved(open_page, visitor):
    page = open_page("/shared", visitor)
    page.route("**/vote", lambda route: (route.fetch(), route.abort("timedout")), times=3)
    press(page, 0, "Like")
    expect(page.get_by_role("alert")).to_be_visible()
    assert "not saved" not in page.get_by_role("alert").text_content()
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("[data-rated]")).to_have_text("1")
    assert list(scores_on(visitor.get("/shared")).values()) == [5]


def test_a_vote_that_was_held_up_does_not_undo_a_later_one(open_page, visitor):
    page, held = open_page("/shared", visitor), []
    page.route("**/vote", lambda route: held.append(route), times=1)
    press(page, 0, "Like")
    press(page, 0, "Dislike")
    wait_until(page, lambda: scores_on(visitor.get("/shared")))
    assert held[0].fetch().status == 204
    assert list(scores_on(visitor.get("/shared")).values()) == [1]


def test_a_vote_that_is_refused_is_taken_back(open_page, visitor):
    visitor.ready(path := visitor.start(size=4))
    page = open_page(path, visitor)
    visitor.post(f"{path}/delete")
    press(page, 0, "Like")
    expect(page.get_by_role("alert")).to_contain_text("not saved. There is no such track")
    expect(page.locator("[data-rated]")).to_have_text("0")


def test_a_key_after_a_click_scores_the_next_card(open_page, visitor):
    page = open_page("/shared", visitor)
    press(page, 0, "Like")
    page.keyboard.press("d")
    press(page, 19, "Like")
    page.keyboard.press("d")
    scores = page.locator(".card").evaluate_all("(all) => all.map((each) => each.dataset.score)")
    assert scores == ["5", "1", "1", *[""] * 16, "5"]


def test_a_held_key_scores_one_card(open_page, visitor):
    page = open_page("/shared", visitor)
    for _ in range(12):
        page.keyboard.down("l")
    assert page.locator("[data-rated]").text_content() == "1"


def test_a_second_click_on_register_keeps_the_guest_and_their_work(server, open_page, visitor):
    visitor.start(name="Hairpins", size=4)
    with relayed(server.url) as line:
        page = open_page(f"{line.url}/register", visitor)
        fill_in(page, details := account())
        line.lag_s = 1.5
        click_twice(page, page.get_by_role("button", name="Register"))
        page.wait_for_timeout(1400)
        line.lag_s = 0
        expect(page.locator(".who")).to_contain_text(details["name"])
        expect(page.get_by_role("link", name="Hairpins")).to_be_visible()


@pytest.mark.parametrize(
    ("start", "button"), [("/", "Start breeding"), ("/tracks/1", "More like this")]
)
@pytest.mark.parametrize("is_known", [False, True], ids=["newcomer", "guest"])
def test_a_double_click_makes_one_population(server, open_page, visitor, start, button, is_known):
    ((before,),) = sql(server.data, "select count(*) from populations")
    with relayed(server.url) as line:
        page = open_page(line.url + start, visitor if is_known else None)
        line.lag_s = 1.5
        click_twice(page, page.get_by_role("button", name=button))
        page.wait_for_timeout(1400)
        line.lag_s = 0
        expect(page.locator(".ballot .card").first).to_be_visible()
    assert sql(server.data, "select count(*) from populations") == [(before + 1,)]


def test_logging_in_keeps_a_guests_sample(server, open_page, visitor):
    Visitor(server.url).post("/register", data=(details := account()))
    sample = tracks_on(visitor.get("/shared"))
    assert [visitor.vote(track) for track in sample[:15]] == [204] * 15
    page = open_page("/login", visitor)
    fill_in(page, details)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("link", name="Together", exact=True).click()
    expect(page.locator("[data-rated]")).to_have_text("15")
    answers = {k: page.request.post(f"/tracks/{k}/vote", form={"score": 1}) for k in range(1, 61)}
    assert {track for track, answer in answers.items() if answer.ok} == set(sample)


def test_more_like_this_and_reset_count_while_a_generation_breeds(server, open_page, visitor):
    visitor.ready(path := visitor.start(size=100))
    pages = [open_page(path, visitor) for _ in range(2)]
    visitor.post(f"{path}/evolve", data={"after": 1})
    pages[0].get_by_role("button", name="More like this").first.click()
    pages[1].get_by_role("button", name="Reset").click()
    expect(pages[1].locator(".busy, .ballot").first).to_be_attached()
    assert kinds(server, path) == ["random", "evolved", "similar", "random"]
    expect(pages[1].locator("[data-number]")).to_have_text("4")


def test_a_stale_tab_resets_and_is_told_why_it_does_not_evolve(server, open_page, visitor):
    visitor.ready(path := visitor.start(size=4))
    resetting, evolving = (open_page(path, visitor) for _ in range(2))
    visitor.post(f"{path}/evolve", data={"after": 1})
    visitor.ready(path, 2)
    resetting.get_by_role("button", name="Reset").click()
    expect(resetting.locator("[data-number]")).to_have_text("3")
    evolving.get_by_role("button", name="Evolve").click()
    expect(evolving.get_by_text("had already moved on")).to_be_visible()
    assert kinds(server, path) == ["random", "evolved", "random"]


def test_trying_again_makes_what_had_failed(server, open_page, visitor):
    model = tracks_on(visitor.ready(path := visitor.start(size=4)))[0]
    visitor.post(f"/tracks/{model}/more-like")
    failed = tracks_on(visitor.ready(path, 2))[0]
    ((order,),) = sql(server.data, "select generation_id from tracks where id = ?", failed)
    sql(server.data, "delete from tracks where generation_id = ?", order)
    sql(server.data, "update generations set state = 'failed' where id = ?", order)
    page = open_page(path, visitor)
    advice = page.get_by_role("alert").first.text_content()
    page.get_by_role("button", name="Evolve" if "Evolve" in advice else "Try again").click()
    expect(page.locator("[data-number]")).to_have_text("2")
    assert kinds(server, path) == ["random", "similar"]


def test_favourites_and_a_tracks_page_show_and_change_a_score(open_page, visitor):
    ranked = tracks_on(visitor.ready(visitor.start(size=4, scoring="rank")))[0]
    liked = tracks_on(visitor.get("/shared"))[0]
    assert [visitor.vote(ranked, 4), visitor.vote(liked)] == [204, 204]
    page = open_page("/favourites", visitor)
    expect(page.get_by_role("button", pressed=True)).to_have_text(["Like", "4"])
    with page.expect_response("**/vote"):
        press(page, 1, "5")
    page.goto(f"/tracks/{liked}")
    expect(page.get_by_role("button", pressed=True)).to_have_text("Like")
    page.get_by_label("Its name in the game").press_sequentially("d")
    expect(page.get_by_role("button", pressed=True)).to_have_text("Like")
    with page.expect_response("**/vote"):
        page.get_by_role("button", name="Dislike").click()
    assert scores_on(visitor.get("/favourites")) == {ranked: 5}


def test_a_full_page_of_favourites_leads_to_no_empty_one(open_page, visitor):
    tracks = tracks_on(visitor.ready(visitor.start(size=60)))
    assert {visitor.vote(track) for track in tracks[:48]} == {204}
    page = open_page("/favourites", visitor)
    assert page.get_by_role("link", name="Older").count() == 0
    visitor.vote(tracks[48])
    page.reload()
    page.get_by_role("link", name="Older").click()
    expect(page.locator(".card")).to_have_count(1)
    visitor.vote(tracks[48], 1)
    page.reload()
    expect(page.locator(".card")).to_have_count(48)


def test_the_hall_of_fame_shows_what_it_ranks_by_and_names_near_duplicates(tmp_path):
    with browsing("--data", tmp_path, "--shared-size", 4, "--shared-votes", 999) as (
        opened,
        server,
    ):
        visitors = [Visitor(server.url) for _ in range(10)]
        for number, visitor in enumerate(visitors):
            visitor.ready("/shared")
            visitor.vote(1, 5 if number else 1)
        for visitor, track in zip(visitors, (2, 2, 3), strict=False):
            visitor.vote(track)
        ((design,),) = sql(tmp_path, "select design from tracks where id = 2")
        sql(tmp_path, "update tracks set design = ? where id = 3", design)
        page = opened("/hall-of-fame")
        expect(page.locator(".merit b")).to_have_text(["4.33", "4.00"])
        expect(page.locator(".merit").first).to_contain_text("mean of 4.6 in 10 votes")
        page.get_by_text("+1 alike").click()
        expect(page.get_by_role("link", name="Basalt Bay 3")).to_be_visible()
