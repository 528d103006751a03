"""The verifier as one HTML file, put together from the modules that the web page also loads."""

import posixpath
import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from string import Template

_WEB = files("service") / "web"
_IMPORT = re.compile(r'^import (\{[\w\s,]+\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async function|function|class|const) (\w+))", re.MULTILINE)


@cache
def html() -> str:
    """Returns the page. Its security policy allows only its own script and style, by hash."""
    modules: dict[str, str] = {}
    _gather("verifier/page.js", modules)
    script = "\n".join(["\nconst modules = {};\n", *modules.values()])
    style = "\n" + _read("verifier/page.css")
    policy = (
        f"default-src 'none'; script-src {_allowed(script)}; style-src {_allowed(style)}; "
        "base-uri 'none'; form-action 'none'"
    )
    template = Template(_read("verifier/page.html"))
    return template.substitute(policy=policy, style=style, script=script)


def _gather(path: str, modules: dict[str, str]) -> None:
    """Adds a module after those that it imports, as a function that returns its exports.

    A page on disk cannot import other files. The code stays readable, for whoever checks it.
    """

    def link(statement: re.Match[str]) -> str:
        imported = posixpath.normpath(posixpath.join(posixpath.dirname(path), statement[2]))
        if imported not in modules:
            _gather(imported, modules)
        return f'const {statement[1]} = modules["{imported}"];'

    source = _IMPORT.sub(link, _read(path))
    exports = ", ".join(name for _, name in _EXPORT.findall(source))
    body = _EXPORT.sub(r"\1", source)
    modules[path] = f'modules["{path}"] = (() => {{\n{body}return {{ {exports} }};\n}})();\n'


def _read(path: str) -> str:
    return _WEB.joinpath(path).read_text("utf-8")


def _allowed(inline: str) -> str:
    return f"'sha256-{b64encode(sha256(inline.encode()).digest()).decode()}'"
