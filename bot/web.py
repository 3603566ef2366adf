"""The HTTP API, on loopback."""

from collections.abc import Awaitable, Callable

from aiohttp import BodyPartReader, web
from sqlite_utils import Database

from bot.examiner import Examiner
from core.verdict import Kind
from data import queue
from data.database import transaction

HOST = "127.0.0.1"
MAX_REQUEST = 50_000_000  # bytes


def make_app(db: Database, examiner: Examiner) -> web.Application:
    async def healthz(request: web.Request) -> web.Response:
        return web.json_response({"status": "ok", "model": examiner.doctor.model.name})

    async def diagnose(request: web.Request) -> web.Response:
        name, content = await _uploaded_photo(request)
        exam = await examiner.examine(content)
        with transaction(db):
            case = queue.admit(db, exam, None, None).id
        status = 422 if exam.verdict.kind is Kind.ERROR else 200
        return web.json_response(exam.verdict.to_json(name) | {"case": case}, status=status)

    app = web.Application(middlewares=[_json_errors, _local_callers], client_max_size=MAX_REQUEST)
    app.add_routes([web.get("/healthz", healthz), web.post("/v1/diagnose", diagnose)])
    return app


async def _uploaded_photo(request: web.Request) -> tuple[str, bytes]:
    if request.content_length is None:  # so that the size is known before anything is read
        raise web.HTTPLengthRequired(text="Send a Content-Length header.")
    if request.content_length > MAX_REQUEST:
        message = f"A request may have {MAX_REQUEST // 10**6} MB at most."
        raise web.HTTPRequestEntityTooLarge(MAX_REQUEST, request.content_length, text=message)
    photos = []
    if request.content_type == "multipart/form-data":
        try:
            async for part in await request.multipart():
                if isinstance(part, BodyPartReader) and part.name == "photo":
                    photos.append((part.filename or "photo", bytes(await part.read())))
        except ValueError as error:
            raise web.HTTPBadRequest(text=f"The multipart body is malformed: {error}") from error
    if len(photos) != 1:
        raise web.HTTPBadRequest(text="Send one file, in the multipart field 'photo'.")
    return photos[0]


Next = Callable[[web.Request], Awaitable[web.StreamResponse]]


@web.middleware
async def _json_errors(request: web.Request, handler: Next) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        return web.json_response({"error": error.text}, status=error.status)


@web.middleware
async def _local_callers(request: web.Request, handler: Next) -> web.StreamResponse:
    """Another site's page, open in the operator's browser, can reach loopback too."""
    own_origin = f"http://{request.host}"
    foreign = request.headers.get("Origin", own_origin) != own_origin
    if foreign or request.url.host not in (HOST, "localhost"):
        raise web.HTTPForbidden(text="Leafwise answers programs on its own machine only.")
    return await handler(request)
