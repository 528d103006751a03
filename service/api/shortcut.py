"""Takes an action straight to its route. Flask's routing and contexts cost a fifth of a flip."""

import re
from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Request, Response

from service.api.routing import Endpoint

_USUAL_PATH = re.compile(r"/v1/games/([0-9a-z-]+)/actions")


def for_actions(
    app: WSGIApplication, act: Endpoint, refuse: Callable[[Exception, Request], Response]
) -> WSGIApplication:
    """Any other request goes to `app`, which has the same route under its other spellings."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        found = _USUAL_PATH.fullmatch(environ.get("PATH_INFO", ""))
        if not found or environ["REQUEST_METHOD"] != "POST":
            return app(environ, start_response)
        request = Request(environ, populate_request=False)
        try:
            response = act(request, {"game": found[1]})
        except Exception as error:
            response = refuse(error, request)
        return response(environ, start_response)

    return serve
