"""The `leafwise` command."""

import atexit
import gc
import logging
import os
import sqlite3
import sys

from typer import Typer

from core.errors import LeafwiseError
from leafwise.commands import (
    backup,
    cases,
    data,
    diagnose,
    doctor,
    evaluate,
    keys,
    labels,
    learn,
    models,
    report,
    serve,
    study,
    train,
)
from leafwise.logs import start_logging

log = logging.getLogger(__name__)

app = Typer(
    help="A plant's condition from its photo, or an honest 'unknown'.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    serve.serve,
    diagnose.diagnose,
    learn.teach,
    learn.retrain,
    train.train,
    evaluate.evaluate,
    report.report,
    backup.backup,
    backup.restore,
    doctor.doctor,
):
    app.command()(command)
app.command(hidden=True)(learn.job)
for group in (cases, data, keys, labels, models, study):
    app.add_typer(group.app, name=group.__name__.rpartition(".")[2])


def main() -> None:
    os.umask(0o077)  # farmers' photos and messages are for this account alone
    atexit.register(gc.freeze)  # spares the exit a search for garbage among all the modules
    start_logging()
    try:
        app()
    except (LeafwiseError, OSError) as error:
        log.error("Error: %s", error)
        sys.exit(1)
    except sqlite3.DatabaseError as error:
        from data.db.integrity import is_storage_fault

        hint = "Is its disk full or read-only? " if is_storage_fault(error) else ""
        log.error("Error: the database failed (%s). %sRun `leafwise doctor`.", error, hint)
        sys.exit(1)
    except Exception:
        log.exception("Leafwise stopped on an unexpected error.")  # the log hides the token
        sys.exit(1)
