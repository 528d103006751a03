"""The WSGI callable for a gunicorn of your own: `gunicorn -k gevent service.wsgi:app`.

It is set up from the `WAR_*` variables. Nothing that uses a socket or a lock may be imported here
at the top, since with `--preload` that is before gevent has patched.
"""

from service.runtime.server.app import GunicornApp
from service.settings import Settings


def _read_settings() -> Settings:
    from service.cli.operator.options import settings_from_variables

    return settings_from_variables()


app = GunicornApp(_read_settings)
