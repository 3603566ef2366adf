import io

import pytest
from aiohttp import FormData
from aiohttp.test_utils import TestClient, TestServer

from bot import web
from bot.examiner import Examiner
from data.database import open_database, select
from tests.support.pictures import jpeg


@pytest.fixture
async def http(home, doctor):
    with open_database(home) as db:
        async with TestClient(TestServer(web.make_app(db, Examiner(doctor, home)))) as client:
            client.cases = lambda: select(db, "SELECT * FROM cases")
            yield client


def form(content, field="photo"):
    data = FormData()
    data.add_field(field, io.BytesIO(content), filename="a.jpg")
    return data


async def test_a_posted_photo_gets_the_public_object_and_is_a_case(http):
    body = await (await http.post("/v1/diagnose", data=form(jpeg()))).json()
    assert (body["photo"], body["verdict"], body["label"]) == (
        "a.jpg",
        "diagnosis",
        "tomato/late-blight",
    )
    assert [case["id"] for case in http.cases()] == [body["case"]]


async def test_bad_requests_get_json_errors(http, monkeypatch):
    response = await http.post("/v1/diagnose", data=form(b"hello"))
    assert (response.status, (await response.json())["reason"]) == (422, "not-an-image")
    response = await http.post("/v1/diagnose", data=form(jpeg(), "picture"))
    assert response.status == 400 and "'photo'" in (await response.json())["error"]
    monkeypatch.setattr(web, "MAX_REQUEST", 100)
    response = await http.post("/v1/diagnose", data=form(jpeg()))
    assert response.status == 413 and "at most" in (await response.json())["error"]


@pytest.mark.parametrize(
    "headers", [{"Origin": "https://other.example"}, {"Host": "other.example"}]
)
async def test_another_sites_page_is_refused(http, headers):
    assert (await http.post("/v1/diagnose", data=form(jpeg()), headers=headers)).status == 403
    assert http.cases() == []
