"""The floor: Flask, doing one Lua append to two streams and nothing else."""

import os

import redis
from flask import Flask, Response

app = Flask(__name__)
append = redis.Redis.from_url(os.environ["STORE"]).register_script(
    "redis.call('XADD', KEYS[1], '*', 'event', ARGV[1])"
    "redis.call('XADD', KEYS[2], '*', 'event', ARGV[1])"
)


@app.post("/<game>")
def flip(game: str) -> Response:
    append([f"game:{game}", "feed"], ['{"round":1,"seat":0,"card":"AS","by":"player"}'])
    return Response("{}", content_type="application/json")
