"""The endpoints under `/v1/cases/N` that give a case's pictures and voice messages."""

import asyncio
import io
from dataclasses import dataclass

from aiohttp import web
from PIL import Image

from bot.api import serializers
from bot.api.access import CASE_PATH
from bot.api.context import ApiContext
from core.errors import LeafwiseError
from data.cases.followups import followups_of
from data.cases.store import prediction_of

SIDES_PX = range(32, 2001)
REFERENCE_SIDE_PX = 800
JPEG_QUALITY = 80  # for showing over a slow connection


@dataclass(frozen=True)
class MediaEndpoints:
    """The request handlers for the files of a case that the caller owns."""

    api: ApiContext

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get(f"{CASE_PATH}/photo", self.photo),
            web.get(f"{CASE_PATH}/highlight", self.highlight),
            web.get(f"{CASE_PATH}/reference", self.reference),
            web.get(f"{CASE_PATH}/voice", self.voice),
        ]

    async def photo(self, request: web.Request) -> web.Response:
        with self.api.access_control.case_slot(request) as case:
            side_px = _number(request, "side", SIDES_PX)
            jpeg = await self._read(case.photo, "This case has no photo.")
            return await self._picture(jpeg, side_px)

    async def highlight(self, request: web.Request) -> web.Response:
        service, access_control = self.api.service, self.api.access_control
        with access_control.case_slot(request) as case:
            if not case.photo or not case.verdict.label:
                raise web.HTTPConflict(text="Only a diagnosis has highlighted regions.")
            try:
                async with access_control.semaphore:
                    jpeg = await service.explain(case, prediction_of(self.api.db, case))
            except LeafwiseError:
                message = "What decided this answer can no longer be shown."
                raise web.HTTPConflict(text=message) from None
        return await self._picture(jpeg) if jpeg else web.Response(status=204)

    async def reference(self, request: web.Request) -> web.Response:
        with self.api.access_control.case_slot(request) as case:
            found = serializers.references(self.api, case).get(request.query.get("label", ""))
            if not found:
                raise web.HTTPConflict(text="'label' is the label of one of the case's references.")
            return await self._picture(found.jpeg, REFERENCE_SIDE_PX)

    async def voice(self, request: web.Request) -> web.Response:
        with self.api.access_control.case_slot(request) as case:
            messages = serializers.written_or_spoken(followups_of(self.api.db, case))
            at = _number(request, "message", range(len(messages)))
            file = None if at is None else messages[at].file
            content = await self._read(file, "That message has no recording.")
        return web.Response(body=content, content_type="audio/ogg")

    async def _read(self, file: str | None, missing: str) -> bytes:
        if not file or not (path := self.api.service.home.root / file).exists():
            raise web.HTTPConflict(text=missing)
        return await asyncio.to_thread(path.read_bytes)

    async def _picture(self, jpeg: bytes, side_px: int | None = None) -> web.Response:
        if side_px:
            async with self.api.access_control.semaphore:
                jpeg = await asyncio.to_thread(_shrunk, jpeg, side_px)
        return web.Response(body=jpeg, content_type="image/jpeg")


def _number(request: web.Request, name: str, allowed: range) -> int | None:
    """A whole number from the query, or None if it is not given."""
    if (text := request.query.get(name)) is None:
        return None
    if not (text.isdecimal() and len(text) < 10 and int(text) in allowed):
        limits = f"from {allowed.start} and below {allowed.stop}"
        raise web.HTTPBadRequest(text=f"'{name}' is a whole number, {limits}.")
    return int(text)


def _shrunk(jpeg: bytes, side_px: int) -> bytes:
    """A stored JPEG with no side over `side_px`. The decoder passed it, so it is safe here."""
    buffer = io.BytesIO()
    with Image.open(io.BytesIO(jpeg)) as picture:
        picture.thumbnail((side_px, side_px))
        picture.save(buffer, "JPEG", quality=JPEG_QUALITY)
    return buffer.getvalue()
