import json
import re
import subprocess
import sys

import pytest
from typer.main import get_command

from bot.chat.commands import COMMANDS
from bot.diagnosis.service import DiagnosisService
from core.errors import LeafwiseError
from data.cases import review_queue
from data.cases.store import Origin
from data.datasets.folders import read_sets
from data.db.connection import open_database
from data.labels.store import register_labels
from leafwise.cli import app
from leafwise.settings import Settings, load_settings
from tests.support.cli import run
from tests.support.pictures import UNFAMILIAR, jpeg, write_set
from tests.support.running import LEAFWISE, ROOT


def test_diagnose_keeps_order_and_paths_and_goes_on_past_bad_files(smoke_model, tmp_path, home):
    for folder in ("field", "nothing"):
        (tmp_path / folder).mkdir()
    for name, content in (("b.jpg", jpeg()), ("field/a.jpg", jpeg()), ("empty.jpg", b"")):
        (tmp_path / name).write_bytes(content)

    result = run(
        "diagnose",
        "empty.jpg",
        "./field",
        "gone.jpg",
        "b.jpg",
        "nothing",
        "--json",
        "--model",
        smoke_model,
    )

    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["photo"] for row in rows] == [
        "empty.jpg",
        "./field/a.jpg",
        "gone.jpg",
        "b.jpg",
        "nothing",
    ]
    assert [row["reason"] for row in rows[::2]] == [
        "empty-file",
        "unreadable-file",
        "unreadable-file",
    ]
    assert rows[1]["candidates"][0]["label"] == "tomato/late-blight" and rows[1]["model"] == "tiny"
    assert result.exit_code == 1 and not home.root.exists()

    result = run("diagnose", "b.jpg", "--crop", "Картофель", "--json", "--model", smoke_model)
    assert result.exit_code == 0
    assert [c["label"] for c in json.loads(result.stdout)["candidates"]] == ["potato/late-blight"]


def test_train_then_evaluate(tmp_path, home):
    write_set(tmp_path / "sets/colours")
    (tmp_path / "sets/not_plants/object").mkdir(parents=True)
    (tmp_path / "sets/not_plants/object/a.jpg").write_bytes(jpeg(UNFAMILIAR, seed=999))
    (tmp_path / "sets/not_plants/source.toml").write_text(
        'name = "not_plants"\nshareable = false\nlayout.classes.object = "object"'
    )

    result = run("train", "sets", "--recipe", "smoke")
    assert "Leaving out not_plants" in result.stderr and "mean nothing" in result.stdout
    [model] = home.models.iterdir()
    figures = json.loads(run("evaluate", "sets", "--model", model.name, "--json").stdout)
    assert (figures["known"]["colours"]["photos"], figures["unlisted"]["not_plants"]["photos"]) == (
        12,
        1,
    )
    assert re.search(r"colours +\| 8 ", run("evaluate", "--model", model).stdout)
    with pytest.raises(LeafwiseError, match="never overwritten"):
        run("train", "sets", "--out", model)


async def test_cases(home, diagnoser, tmp_path):
    with open_database(home) as db:
        register_labels(db, diagnoser.model.labels)
        for content in (jpeg(UNFAMILIAR), jpeg(UNFAMILIAR, seed=1), b""):
            review_queue.create_case(
                db,
                await DiagnosisService(diagnoser, home).diagnose(content),
                Origin(5, 5),
                "=x [red]",
            )

    assert (
        run("cases", "label", 1, "Tomato", "healthy", "--note", "Fine.").stdout
        == "Case 1: tomato/healthy\n"
    )
    for words in (["tomato", "helthy"], ["tomato", "healthy", "looking"]):
        with pytest.raises(LeafwiseError, match="tomato/healthy"):
            run("cases", "label", 2, *words)
    shown = json.loads(run("cases", "show", 1).stdout)
    assert (shown["finding"], shown["reviews"][0]["note"]) == ("tomato/healthy", "Fine.")
    assert json.loads(run("cases", "list", "--waiting", "--json").stdout)["case"] == 2
    assert "empty-file" in run("cases", "list").stdout

    run("cases", "export", "all.CSV")
    assert (tmp_path / "all.CSV").read_text().count("'=x [red]") == 3
    run("cases", "export", "folders")
    assert [(p.path.name, p.label) for p in read_sets([tmp_path / "folders"])] == [
        ("case-1.jpg", "tomato/healthy")
    ]
    for target in ("all.CSV", "folders"):
        with pytest.raises(LeafwiseError):
            run("cases", "export", target)


def test_dot_env_as_notepad_saves_it(tmp_path):
    (tmp_path / ".env").write_bytes(
        b'\xef\xbb\xbfLEAFWISE_TOKEN = "1:a-b"\r\nLEAFWISE_ADMINS=5, 6,\r\nLEAFWISE_PORT=\r\n'
    )
    settings = load_settings()
    assert (settings.token.get_secret_value(), settings.admins, settings.port) == (
        "1:a-b",
        {5, 6},
        8080,
    )


@pytest.mark.parametrize("name", ["TOKEN", "ADMINS", "PORT", "TELEGRAM_URL", "RETRAIN_CRON"])
def test_a_wrong_setting_is_named_and_not_echoed(name, monkeypatch):
    monkeypatch.setenv(f"LEAFWISE_{name}", "@secret value")
    result = subprocess.run([*LEAFWISE, "serve"], capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.startswith(f"Error: LEAFWISE_{name}: ")
    assert "secret" not in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HOST", "0.0.0.0:80"),
        ("HOST", "0.0.0.0"),  # with no key
        ("DEVICE", "gpu"),
        ("MODEL", "missing"),
        ("HOME", "/dev/null/home"),
        ("WEBHOOK_URL", "bot.example"),
        ("WEBHOOK_URL", "https://bot.example/"),  # with no token
        ("ADMIN", "5"),
    ],
)
def test_a_setting_that_cannot_work_stops_the_start(name, value, monkeypatch):
    monkeypatch.setattr("leafwise.commands.serve.signal.signal", lambda *_: None)
    monkeypatch.setattr("leafwise.logs.start_logging", lambda *_, **__: None)
    monkeypatch.setenv(f"LEAFWISE_{name}", value)
    with pytest.raises(LeafwiseError, match=f"LEAFWISE_{name}"):
        run("serve")


def test_neither_help_nor_the_service_imports_anything_heavy_at_its_start():
    heavy = {"torch", "scipy", "sklearn", "matplotlib", "openpyxl", "yaml", "tqdm"}
    code = (
        "import sys, leafwise.cli; print(*{'numpy', 'telegram', 'PIL'} & set(sys.modules)); "
        f"import leafwise.wiring, bot.service; print(*{heavy} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_every_command_and_setting_is_documented():
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    commands = get_command(app).commands
    names = [f"leafwise {name}" for name, command in commands.items() if not command.hidden]
    for group, command in commands.items():
        names += [f"leafwise {group} {name}" for name in getattr(command, "commands", [])]
    names += [f"LEAFWISE_{name.upper()}" for name in Settings.model_fields]
    names += [f"`/{name}" for name in COMMANDS]
    assert [name for name in names if name not in docs] == []
