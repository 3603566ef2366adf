"""`leafwise serve`."""

import logging
import shlex
import sys

from typer import echo

from leafwise.commands.options import DeviceOption, ModelOption

log = logging.getLogger(__name__)

NO_TOKEN = """
The Telegram bot is off, because there is no token. To turn it on:
  1. In Telegram, send /newbot to @BotFather, and copy the token that it gives you.
  2. Put the line LEAFWISE_TOKEN=<the token> in a file named .env in this folder.
  3. Press Ctrl-C, and start Leafwise again.

To try a photo now, in another terminal:
  curl -F photo=@leaf.jpg {address}/v1/diagnose
  {program} diagnose leaf.jpg
"""


def serve(device: DeviceOption = None, model: ModelOption = None) -> None:
    """Run the Telegram bot and the HTTP API. With no token, all but the bot.

    Example: LEAFWISE_TOKEN=123:abc leafwise serve
    """
    from data.home import Home
    from leafwise.logs import start_logging
    from leafwise.settings import load_settings

    settings = load_settings()
    token = settings.token.get_secret_value() if settings.token else None
    start_logging(token, timed=True)
    home = Home(settings.home)

    def on_ready(address: str) -> None:
        log.info("Ready at %s. State is in %s.", address, home.root)
        if not token:
            echo(NO_TOKEN.format(address=address, program=shlex.quote(sys.argv[0])))
        elif not settings.admins:
            log.info("No admin is set. Send the bot /whoami, and put your id in LEAFWISE_ADMINS.")

    with home.only_one("serve"):
        import asyncio

        from bot import service
        from bot.clinic import Policy
        from leafwise.wiring import open_doctor, open_model

        chosen = open_model(settings, model)
        log.info("Loading the model %s.", chosen.name)
        doctor = open_doctor(settings, chosen, device)
        policy = Policy(settings.admins, settings.answer_hours, settings.digest_hours)
        telegram = service.Telegram(token, str(settings.telegram_url), policy) if token else None
        asyncio.run(service.serve(home, doctor, settings.port, telegram, on_ready))
