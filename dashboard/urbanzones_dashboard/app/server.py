"""The web server, and the page that each visitor gets."""

import logging
import os
import socket
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache
from secrets import token_urlsafe
from typing import Any

import panel as pn
from bokeh.io import curdoc
from bokeh.settings import settings as bokeh_settings
from jinja2 import Template
from tornado.websocket import WebSocketClosedError

from urbanzones import InputError, Study
from urbanzones.cli.parser import build_parser, study_values
from urbanzones.messages import Message, Setting, Text
from urbanzones.parallel import meanwhile
from urbanzones.views.colourings import COLOURINGS, colour_zones
from urbanzones_dashboard.app.access import LOCAL_NAMES, allow_origins, is_local
from urbanzones_dashboard.app.login import translated_login_page
from urbanzones_dashboard.app.page import Dashboard
from urbanzones_dashboard.app.page_language import choose_language
from urbanzones_dashboard.map.outlines import outlines

USUAL_PORT = 5006
"""Panel's default port."""


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """False for a failed write to a browser tab that was closed during an update, which is harmless."""
    return not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))


logging.getLogger("asyncio").addFilter(_is_worth_logging)


def serve(
    study: Study,
    *,
    port: int | None = None,
    browser: bool = True,
    share: Sequence[str] = (),
    language: str | None = None,
) -> None:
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
        The host names under which other machines may visit. With none, only this machine can. Visitors
        need the password in `URBANZONES_PASSWORD`, or else the one that is generated and printed.
    language : str, optional
        The language that pages open in. By default, each follows its browser.
    """
    # Bokeh's search for mistakes in plots takes a tenth of the time in which a page is built.
    bokeh_settings.perform_document_validation.set_value(False)
    address = "127.0.0.1" if set(share) <= set(LOCAL_NAMES) else None
    chosen = os.environ.get("URBANZONES_PASSWORD")
    password = chosen or (token_urlsafe(12) if share else None)
    try:
        with translated_login_page() if password else nullcontext() as login_page:
            server = pn.serve(
                lambda: _page(study, share, language),
                title="urbanzones",
                address=address,
                port=port if port is not None else 0 if _is_taken(USUAL_PORT) else USUAL_PORT,
                basic_auth=password,
                cookie_secret=password and token_urlsafe(32),
                login_template=login_page,
                logout_template=login_page,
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
    for host in dict.fromkeys((LOCAL_NAMES[0], *share)):
        url = f"http://{host}:{server.port}"
        print(Message("urbanzones is at {url}  (Ctrl-C stops it)", url=url), flush=True)
    if password and not chosen:
        hint = Message("The password is {password}  (URBANZONES_PASSWORD sets your own)", password=password)
        print(hint, flush=True)
    server.start()
    with meanwhile(lambda: (outlines(study), colour_zones(study, next(iter(COLOURINGS))))):  # the first map
        server.io_loop.start()


def page_for(arguments: tuple[str, ...]) -> Dashboard | pn.Spacer:
    """The page under `panel serve`, which runs the app's script again for each visitor."""
    choose_language()
    try:
        study, share, language = _shared_study(arguments)
        if share and not (pn.config.basic_auth or pn.config.oauth_provider):
            return _notice(
                Message(
                    "This dashboard is not shared, because it has no password. Its owner can start it with "
                    "{serve}, or give {panel}.",
                    serve="urbanzones serve --share HOST",
                    panel="panel serve --basic-auth PASSWORD --cookie-secret SECRET",
                )
            )
        return _page(study, share, language)
    except InputError as error:
        return _notice(error.message)


@cache
def _shared_study(arguments: tuple[str, ...]) -> tuple[Study, list[str], str | None]:
    options = build_parser().parse_args(["serve", *arguments])
    return Study(**study_values(options)), options.share, options.language


def _page(study: Study, share: Sequence[str], language: str | None) -> Dashboard | pn.Spacer:
    choose_language(language)
    request: Any = getattr(curdoc().session_context, "request", None)
    if getattr(request, "connection", None) is not None:  # `panel serve --warm` has no visitor.
        if not (share or is_local(request)):
            option = Setting("share", "HOST")
            return _notice(
                Message("This dashboard is private. Its owner can share it with {option}.", option=option)
            )
        allow_origins(request.connection.stream.socket.getsockname()[1], share)
    return Dashboard(study, private=not share)


def _notice(text: Text) -> pn.Spacer:
    """A page of plain text. It is in the HTTP reply, because another machine gets no websocket."""
    curdoc().template = Template("<!DOCTYPE html><title>urbanzones</title><p>{{ notice | e }}</p>")
    curdoc().template_variables["notice"] = str(text)
    return pn.Spacer()


def _is_taken(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return True
    return False
