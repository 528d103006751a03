"""What other people do to a dispute through the API, while the page looks on."""


def open_dispute(game, seat, claim="It was unfair", **fields):
    body = {"claim": claim, **fields}
    return game.api.post(f"{game.path}/disputes", body, game.seats[seat])["dispute"]


def rule(site, dispute, token, outcome, reason="We looked into it", **fields):
    body = {"outcome": outcome, "reason": reason, **fields}
    site.post(f"/v1/disputes/{dispute['id']}/ruling", body, token)
