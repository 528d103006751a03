"""Play two-player games through the API, to have something to analyse.

python examples/play_games.py 4000
"""

import os
import sys
import time

import httpx

service = httpx.Client(base_url=os.environ.get("WAR_URL", "http://127.0.0.1:8000"), timeout=60)


def post(path, body, headers=None):
    while (reply := service.post(path, json=body, headers=headers)).status_code == 429:
        time.sleep(int(reply.headers["Retry-After"]))
    return reply.json() if reply.is_success else sys.exit(reply.json()["detail"])


# A closed service needs an app's token.
own = {"Authorization": f"Bearer {token}"} if (token := os.environ.get("WAR_TOKEN")) else {}
for _ in range(int(sys.argv[1])):
    created = post("/v1/games", {"seats": ["Ann", "Bob"]}, own)
    host = {"Authorization": f"Bearer {created['tokens']['host']}"}
    post(f"/v1/games/{created['game']['id']}/actions", {"type": "play"}, host)
