"""What `/v1` answers. `Api.call` checks each answer against the OpenAPI file."""

import io

import pytest
from openapi_spec_validator import validate
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from core.photo.decode import decode
from data.cases import reviews, selection
from data.cases.reviews import Finding, FindingKind, Reviewer
from data.db.connection import scalar
from tests.support.api import SPEC
from tests.support.pictures import GREY, HEALTHY, UNFAMILIAR, jpeg
from tests.support.verdicts import diagnose


def test_the_openapi_file_is_valid_and_has_every_route(api):
    validate(SPEC)
    described = {(verb.upper(), path) for path, item in SPEC["paths"].items() for verb in item}
    served = {(route.method, route.resource.canonical) for route in api.app.router.routes()}
    pages = {("GET", path) for path in ("/", "/static", "/openapi.json")}
    assert {r for r in served - pages if r[0] != "HEAD"} == {
        r for r in described if r[0] != "PARAMETERS"
    }


async def test_a_photo_gets_the_public_object_with_advice(api, diagnoser):
    answer = await api.diagnose(jpeg())
    [verdict] = diagnose(diagnoser, [decode(jpeg())])
    assert verdict.to_json("1.jpg").items() <= answer.body.items()
    assert (answer["label"], answer["case"], answer["others"]) == ("tomato/late-blight", 1, [])
    assert answer["answer"][0]["heading"] == "Tomato: late blight"
    assert "Written by an AI model" in answer["advice"]["steps"][-1]["text"]
    assert (await api.diagnose(jpeg(GREY)))["advice"] is None


async def test_the_crop_and_the_language(api):
    answer = await api.diagnose(jpeg(), crop=" Помидоры ", language="ru_RU")
    assert (answer["crop"], answer["answer"][0]["heading"]) == ("tomato", "Томат: фитофтороз")
    for crop in ("banana", "no such plant"):
        assert (await api.diagnose(jpeg(), crop=crop))["reason"] == "unfamiliar"
    assert (await api.diagnose(jpeg(), crop="", language="xx"))["language"] == "en"
    labels = await api.call("get", "/v1/labels", headers={"Accept-Language": "de, es-MX;q=0.8"})
    assert {"Tomate: tizón tardío"} < {label["name"] for label in labels["labels"]}
    assert [x["label"] for x in labels["labels"] if not x["field"]] == ["rice/brown-spot"]


async def test_several_photos(api):
    one = await api.diagnose(b"junk", jpeg(seed=1), jpeg(seed=2))
    assert (one.status, one["photo"], one["photos"]) == (200, "2.jpg", [2, 3])
    assert [(other["photos"], other["reason"]) for other in one["others"]] == [
        ([1], "not-an-image")
    ]
    two = await api.diagnose(jpeg(HEALTHY), jpeg())
    assert [two["label"], two["others"][0]["label"]] == ["tomato/healthy", "tomato/late-blight"]


async def test_a_case_joins_the_queue_and_shows_its_review(api, db, diagnoser):
    assert (await api.diagnose(jpeg(UNFAMILIAR)))["status"] == "waiting"
    assert (await api.diagnose(jpeg()))["status"] == "answered"
    assert (await api.call("post", "/v1/cases/2/ask"))["status"] == "waiting"
    assert selection.take_next(db, 22, diagnoser.space).id == 2
    finding = Finding(FindingKind.LABEL, "potato/late-blight")
    reviews.record(db, 2, Reviewer(22, "Name22"), finding, "<b>Spray</b>")
    case = await api.call("post", "/v1/cases/2/ask")
    assert (case["status"], case["label"]) == ("reviewed", "tomato/late-blight")
    assert (case["review"]["label"], case["review"]["note"]) == (finding.label, "<b>Spray</b>")
    assert "Name22" not in str(case.body)
    assert (await api.call("delete", "/v1/cases/2")).status == 204
    assert (await api.call("get", "/v1/cases/2")).status == 404
    assert scalar(db, "SELECT count(*) FROM reviews") == 0


@pytest.mark.parametrize("is_stored", [True, False])
async def test_the_highlight(api, db, diagnoser, spotted, monkeypatch, is_stored):
    await api.diagnose(spotted, jpeg(GREY))
    if is_stored:
        monkeypatch.setattr(diagnoser.engine, "embed", None)
    else:
        db.execute("UPDATE cases SET impression = json_remove(impression, '$.highlight')")
    assert (await api.call("get", "/v1/cases/2/highlight")).status == 409
    shown = Image.open(io.BytesIO((await api.call("get", "/v1/cases/1/highlight")).body))
    assert shown.getpixel((90, 90))[0] > 180 and max(shown.getpixel((700, 700))) < 110


@pytest.mark.parametrize(("content", "reason"), [(b"%PDF-1", "not-an-image"), (b"", "empty-file")])
async def test_a_file_that_is_no_picture(api, content, reason):
    answer = await api.diagnose(content)
    assert (answer.status, answer["verdict"], answer["reason"]) == (422, "error", reason)
    assert answer["error"] and (await api.call("post", "/v1/cases/1/ask")).status == 409


async def test_health_and_metrics(api):
    async def samples():
        text = (await api.call("get", "/metrics")).body.decode()
        families = text_string_to_metric_families(text)
        return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}

    assert (await api.call("get", "/healthz"))["model"] == "colours"
    before = await samples()
    await api.diagnose(jpeg(UNFAMILIAR))
    after = await samples()
    for name in (
        ("leafwise_cases_total", "http", "unknown"),
        ("leafwise_http_requests_total", "/v1/diagnose", "200"),
        ("leafwise_examination_seconds_count",),
        ("leafwise_waiting", "review"),
    ):
        assert after[name] - before.get(name, 0) == 1
