def test_retention_does_not_search_backwards_from_before_the_first_entry(app, redis_server):
    """Redis answers that by walking the whole stream, and all other requests wait."""
    app.played(), app.project(), app.clock.advance(2 * 24 * 3600)
    with redis_server.client.monitor() as monitor:
        app.jobs.trim_feed()
        app.store.call("ECHO", "done")
        commands = list(iter(lambda: monitor.next_command()["command"], "ECHO done"))
    assert any(command.startswith("XLEN") for command in commands)
    assert [c for c in commands if c.startswith("XREVRANGE") and " + - " not in c] == []
