"""The workbench's routes. Each is a thin layer over ``pipelines.workbench``."""

import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from shapesight.core.errors import ShapesightError, UsageError, explain
from shapesight.pipelines.workbench.bench import ADDED
from shapesight.workbench import actions, payloads
from shapesight.workbench.finish import Finishing
from shapesight.workbench.guard import Guard
from shapesight.workbench.session import Job, Session
from shapesight.workbench.tiles import tile
from shapesight.workbench.uploads import receive_picture

_PACKAGE = Path(__file__).parents[1]
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_STATIC = {
    path.relative_to(_PACKAGE).as_posix(): path
    for folder in ("report", "workbench")
    for path in (_PACKAGE / folder / "static").iterdir()
    if path.suffix in _TYPES
}
_MOST_REQUEST_BYTES = 8 << 20
_POLL_SECONDS = 20
_KEEP = {"cache-control": "private, max-age=86400"}  # These addresses name the state of their file.


def build_app(session: Session, token: str, port: int) -> ASGIApp:
    """The page and its API, under ``/token/``."""
    api = [
        Route("/state", _state),
        Route("/edits", _posted(_edit_job), methods=["POST"]),
        Route("/demo", _posted(_demo), methods=["POST"]),
        Route("/finish", _posted(_finish), methods=["POST"]),
        Route("/uploads", _upload, methods=["POST"]),
        Route("/refresh", _posted(_refresh), methods=["POST"]),
        Route("/results/{name}", _result),
        Route("/pictures/{index:int}/objects", _objects),
        Route("/pictures/{index:int}/image", _image),
        Route("/pictures/{index:int}/thumbnail", _thumbnail),
        Route("/pictures/{index:int}/edits", _posted(_edit_picture), methods=["POST"]),
    ]
    routes = [Mount(f"/{token}", routes=[Mount("/api", routes=api), Route("/{name:path}", _static)])]
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys((ShapesightError, Exception), _explain))
    app.state.session = session
    return Guard(app, token, port)


def _explain(request: Request, error: Exception) -> Response:
    return _json({"error": explain(error)}, 400 if isinstance(error, ShapesightError) else 500)


def _json(value: Any, status: int = 200) -> Response:
    """As ASCII, since a file's name need not be valid Unicode."""
    return Response(json.dumps(value, allow_nan=False), status, media_type=JSONResponse.media_type)


def _job(request: Request) -> Job:
    job: Job = request.app.state.session.job
    if request.query_params.get("job", job.name) != job.name:
        raise UsageError("Another tab has opened other pictures. Load this page again.")
    return job


def _index(request: Request) -> int:
    index: int = request.path_params["index"]
    if index >= len(_job(request).bench.pictures):
        raise HTTPException(404)
    return index


def _number(request: Request, name: str, kind: Callable[[str], Any] = int, default: Any = 0) -> Any:
    try:
        return kind(request.query_params[name]) if request.query_params.get(name) else default
    except ValueError:
        raise UsageError(f"{name} must be a number") from None


def _posted(handler: Callable[[Request, dict[str, Any]], Any]) -> Callable[[Request], Any]:
    """An endpoint that reads a JSON object of bounded size, and runs ``handler`` on a thread."""

    async def endpoint(request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MOST_REQUEST_BYTES:
                raise HTTPException(413)
        try:
            content = dict(json.loads(body))
        except (ValueError, TypeError):
            raise UsageError("the request must be a JSON object") from None
        return _json(await run_in_threadpool(handler, request, content))

    return endpoint


def _static(request: Request) -> Response:
    path = _STATIC.get(request.path_params["name"] or "workbench/static/index.html")
    if path is None:
        raise HTTPException(404)
    return FileResponse(path, media_type=_TYPES[path.suffix])


def _state(request: Request) -> Response:
    """With ``wait``, the answer comes once something has changed since the given revision."""
    session: Session = request.app.state.session
    job, since = session.job, _number(request, "since")
    if request.query_params.get("wait") and request.query_params.get("job") == job.name:
        job.bench.wait(since, _POLL_SECONDS)
    return _json(payloads.state(session, since))


def _objects(request: Request) -> Response:
    job, index = _job(request), _index(request)
    if request.query_params.get("look"):
        job.bench.look_at(index)
    snapshot = job.show(index)
    if snapshot.version == _number(request, "have"):
        return Response(status_code=204)
    return Response(payloads.objects(job.bench, index, snapshot), media_type="application/octet-stream")


def _image(request: Request) -> Response:
    picture = _job(request).bench.source(_index(request)).picture
    x0, y0, x1, y1, step = (_number(request, name) for name in ("x0", "y0", "x1", "y1", "step"))
    contrast = _number(request, "black", float), _number(request, "white", float, 1)
    return _image_file(
        tile(picture, (x0, y0, x1, y1), step, _number(request, "channel", int, None), contrast)
    )


def _thumbnail(request: Request) -> Response:
    return _image_file(_job(request).bench.pictures[_index(request)].thumbnail)


def _image_file(data: bytes) -> Response:
    return Response(
        data, headers=_KEEP, media_type="image/png" if data.startswith(b"\x89PNG") else "image/jpeg"
    )


def _edit_job(request: Request, content: dict[str, Any]) -> dict[str, int | None]:
    return {"picture": actions.edit_job(_job(request).bench, content)}


def _edit_picture(request: Request, content: dict[str, Any]) -> None:
    actions.edit_picture(_job(request), _index(request), content)


def _demo(request: Request, content: dict[str, Any]) -> None:
    session: Session = request.app.state.session
    session.open_demo() if content.get("open") else session.leave_demo()


async def _upload(request: Request) -> Response:
    """A dropped picture joins the user's own, even if the demo is open. ``refresh`` takes it up."""
    size = request.headers.get("content-length", "")
    if not size.isdecimal():
        raise HTTPException(411)
    folder = request.app.state.session.own.bench.output / ADDED
    path = await receive_picture(folder, request.query_params.get("name", ""), int(size), request.stream())
    return _json({"name": path.name})


def _refresh(request: Request, content: dict[str, Any]) -> None:
    session: Session = request.app.state.session
    session.own.bench.refresh()
    session.leave_demo()


def _finish(request: Request, content: dict[str, Any]) -> None:
    job = _job(request)
    with job.bench.lock:
        if job.finishing is not None and job.finishing.status == "running":
            job.finishing.cancelled |= bool(content.get("cancel"))
        elif not content.get("cancel"):
            job.finishing = Finishing(job.bench, list(map(str, content.get("formats", ()))))
        job.bench.announce()


def _result(request: Request) -> Response:
    """Only what the last scan wrote is served. A folder comes as a zip file."""
    finishing, name = _job(request).finishing, request.path_params["name"]
    paths = finishing.files.get(name) if finishing else None
    if not paths or any(path.is_symlink() or not path.is_file() for path in paths):
        raise HTTPException(404)
    folder = _job(request).bench.output.resolve()
    if paths != [folder / name]:
        return _zipped(paths, folder, name)
    if name.endswith(".html"):  # In a sandbox, the report's scripts cannot reach the workbench.
        return FileResponse(paths[0], headers={"content-security-policy": "sandbox allow-scripts"})
    return FileResponse(paths[0], filename=name)


def _zipped(paths: list[Path], folder: Path, name: str) -> Response:
    def chunks() -> Any:
        with TemporaryFile() as file:
            with zipfile.ZipFile(file, "w") as archive:
                for path in paths:
                    archive.write(path, path.relative_to(folder))
            file.seek(0)
            yield from iter(lambda: file.read(1 << 20), b"")

    headers = {"content-disposition": f'attachment; filename="{name}.zip"'}
    return StreamingResponse(chunks(), headers=headers, media_type="application/zip")
