"""Setting a store back, and asking the doctor what is wrong with it."""


def going_back(client):
    """Returns a function that puts all of Redis back as it is now, like an old snapshot."""
    dumps = {key: client.dump(key) for key in client.scan_iter()}

    def go_back():
        client.flushall()
        for key, dump in dumps.items():
            client.restore(key, 0, dump)

    return go_back


def findings(app, check):
    """The texts of what one of the doctor's checks finds."""
    return [each.text for each in app.services.doctor.examine() if each.check == check]
