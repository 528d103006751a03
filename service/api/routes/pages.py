"""The web page, the verifier and the API's documentation. None loads from another host."""

from importlib.resources import files

from flask import Blueprint, Response, send_from_directory

from service.api.routes import verifier_file

blueprint = Blueprint("pages", __name__)

_WEB = str(files("service") / "web")
_SWAGGER = str(files("flask_swagger_ui") / "dist")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


@blueprint.get("/")
def home() -> Response:
    return _send(_WEB, "index.html")


@blueprint.get("/web/<path:name>")
def web_file(name: str) -> Response:
    return _send(_WEB, name)


@blueprint.get("/verifier.html")
def verifier() -> Response:
    headers = {
        "Content-Disposition": "attachment; filename=war-verifier.html",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(verifier_file.html(), mimetype="text/html", headers=headers)


@blueprint.get("/docs")
def docs() -> Response:
    # Swagger UI draws its icons from data URLs.
    return _send(_WEB, "docs.html", _POLICY.replace("img-src 'self'", "img-src 'self' data:"))


@blueprint.get("/docs/<name>")
def swagger_file(name: str) -> Response:
    return _send(_SWAGGER, name)


def _send(folder: str, name: str, policy: str = _POLICY) -> Response:
    response = send_from_directory(folder, name)
    response.headers["Content-Security-Policy"] = policy
    response.headers["X-Content-Type-Options"] = "nosniff"
    # A page's address holds a game's id.
    response.headers["Referrer-Policy"] = "no-referrer"
    return response
