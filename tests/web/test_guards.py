import pytest

from hotlap.cli import run


@pytest.fixture
def site(open_site):
    return open_site()


def test_other_sites_hosts_and_large_bodies_are_refused(site):
    visitor = site.visitor()

    def status(**request):
        return visitor.post("/logout", **request).status_code

    assert status(headers={"Origin": "http://localhost"}) == 200
    assert status(headers={"Origin": "http://localhost:9"}) == 403
    assert status(headers={"Origin": "null"}) == 403
    assert status(headers={"Sec-Fetch-Site": "same-site"}) == 403
    assert status(headers={"Host": "elsewhere.example"}) == 400
    assert status(data={"name": "x" * 20_000}) == 413
    assert status(content=iter([b"a=b"])) == 411


def test_behind_https_the_cookie_is_secure(open_site):
    url = "https://tracks.example"
    answer = open_site(public_url=url).visitor(url).get("/shared")
    assert all(word in answer.headers["set-cookie"] for word in ("Secure", "HttpOnly", "lax"))
    assert "default-src 'self'" in answer.headers["content-security-policy"]


def test_logins_and_orders_are_limited(site):
    visitor, guess = site.visitor(), {"name": "nobody", "password": "a guess"}
    assert [visitor.post("/login", data=guess).status_code for _ in range(11)] == [400] * 10 + [429]
    assert [visitor.post("/populations").status_code for _ in range(4)] == [200, 200, 200, 429]


def test_names_stay_text_in_every_page(site):
    name, visitor = '"><script>x</script>', site.visitor()
    visitor.post("/register", data={"name": name, "password": "long enough"})
    path = site.start(visitor, name=name)
    for page in ("/", path, f"{path}/generations", "/tracks/5"):
        text = visitor.get(page).text
        assert "&lt;script&gt;x" in text
        assert "<script>x" not in text


def test_bad_requests_get_a_sentence(site):
    visitor = site.visitor()
    for form in ({"size": 101}, {"size": "x"}, {"scoring": "stars"}, {"name": "\0"}, {"name": " "}):
        answer = visitor.post("/populations", data=form, headers={"Accept": "application/json"})
        assert (answer.status_code, answer.json()["error"].split(":")[0].lower()) == (400, *form)
    for path in ("/nothing", "/tracks/x", f"/tracks/{10**30}", "/tracks/999"):
        assert "There is no such" in visitor.get(path).text
    assert visitor.post("/login", data={"name": "a\0", "password": "\0"}).status_code == 400


@pytest.mark.parametrize(
    "options",
    [
        ["--port", "70000"],
        ["--data", __file__],
        ["--database", "mysql://user:secret@127.0.0.1/x"],
        ["--database", f"sqlite:///{__file__}/x"],
        ["--database", "sqlite://"],
        ["--queue", "amqp://user:secret@127.0.0.1"],
        ["--public-url", "https://tracks.example/under"],
        ["--shared-size", "1"],
    ],
)
def test_bad_options_get_one_line(tmp_path, capsys, options):
    assert run(["web", "--port", "0", "--data", str(tmp_path), *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "secret" not in line
