"""The web server, and the page that each visitor gets."""

import logging
import os
import socket
from collections.abc import Sequence
from functools import cache
from secrets import token_urlsafe
from typing import Any

import panel as pn
from bokeh.io import curdoc
from jinja2 import Template
from tornado.websocket import WebSocketClosedError

from urbanzones import InputError, Study
from urbanzones.cli.parser import build_parser, study_values
from urbanzones.messages import Setting
from urbanzones_dashboard.app.access import LOCAL_NAMES, allow_origins, is_local
from urbanzones_dashboard.app.page import Dashboard

USUAL_PORT = 5006
"""Panel's default port."""
CONNECTION_LOST = """<p style="font: 13px/1.4 sans-serif"><b>The connection to urbanzones is lost.</b>
Changes made now would not be saved. If the server has stopped, start it again.
Then <a href="" style="color: inherit">reload this page</a> to go on from your last saved change.</p>"""


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """False for a failed write to a browser tab that was closed during an update, which is harmless."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


logging.getLogger("asyncio").addFilter(_is_worth_logging)


def serve(study: Study, *, port: int | None = None, browser: bool = True, share: Sequence[str] = ()) -> None:
    """Serve the dashboard until the process is stopped.

    Parameters
    ----------
    study : Study
        What each visitor starts from.
    port : int, optional
        By default 5006, or any free port if that one is taken.
    browser : bool
        Whether to open the page in a browser.
    share : sequence of str
        The host names under which other machines may visit. With none, only this machine can.
    """
    address = None if share else "127.0.0.1"
    password = os.environ.get("URBANZONES_PASSWORD") or None
    try:
        server = pn.serve(
            lambda: _page(study, share),
            title="urbanzones",
            address=address,
            port=port if port is not None else 0 if _is_taken(USUAL_PORT) else USUAL_PORT,
            basic_auth=password,
            cookie_secret=password and token_urlsafe(32),
            show=browser,
            start=False,
            verbose=False,
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            "Cannot listen on port {port}: {cause}. Choose another with {option}.",
            port=port,
            cause=str(error),
            option=Setting("port"),
        ) from error
    for host in (LOCAL_NAMES[0], *share):
        print(f"urbanzones is at http://{host}:{server.port}  (Ctrl-C stops it)", flush=True)
    server.start()
    server.io_loop.start()


def page_for(arguments: tuple[str, ...]) -> Dashboard | pn.Spacer:
    """The page under `panel serve`, which runs the app's script again for each visitor."""
    try:
        return _page(*_shared_study(arguments))
    except InputError as error:
        return _notice(str(error))


@cache
def _shared_study(arguments: tuple[str, ...]) -> tuple[Study, list[str]]:
    options = build_parser().parse_args(["serve", *arguments])
    return Study(**study_values(options)), options.share


def _page(study: Study, share: Sequence[str]) -> Dashboard | pn.Spacer:
    request: Any = getattr(curdoc().session_context, "request", None)
    if getattr(request, "connection", None) is not None:  # `panel serve --warm` has no visitor.
        if not (share or is_local(request)):
            return _notice("This dashboard is private. Its owner can share it with --share HOST.")
        allow_origins(request.connection.stream.socket.getsockname()[1], share)
    pn.config.disconnect_notification = CONNECTION_LOST
    return Dashboard(study, private=not share)


def _notice(text: str) -> pn.Spacer:
    """A page of plain text. It is in the HTTP reply, because another machine gets no websocket."""
    curdoc().template = Template("<!DOCTYPE html><title>urbanzones</title><p>{{ notice | e }}</p>")
    curdoc().template_variables["notice"] = text
    return pn.Spacer()


def _is_taken(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return True
    return False
