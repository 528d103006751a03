// Type-checks against war.d.ts, which openapi-typescript has generated.
import createClient from "openapi-fetch";
import type { components, paths, webhooks } from "./war";

type Schemas = components["schemas"];
type Message = webhooks["delivery"]["post"]["requestBody"]["content"]["application/json"];

const client = createClient<paths>();

export async function play(): Promise<number | null> {
  const created = await client.POST("/v1/games", { body: { seats: ["Ann", { bot: true }, null] } });
  if (!created.data) throw new Error(created.error.detail);
  const params = { path: { game: created.data.game.id } };
  const { data, error, response } = await client.POST("/v1/games/{game}/actions", {
    params,
    body: { type: "play", rounds: 5 },
  });
  if (error?.code === "rate_limited") throw new Error(`${response.headers.get("Retry-After")}`);
  // @ts-expect-error: there is no such code.
  if (error?.code === "too_fast") return null;
  for (const event of data?.events ?? []) {
    if (event.type === "game_ended") return event.data.winner;
    // @ts-expect-error: only the last event has a winner.
    if (event.type === "card_flipped") return event.data.winner;
  }
  return null;
}

// @ts-expect-error: a reveal needs its entropy.
export const reveal: Schemas["Action"] = { type: "reveal" };

export function prizeGoesTo(message: Message): string | null | undefined {
  if (message.type !== "game_ended" || message.data.game?.voided) return null;
  const { winner } = message.data.event.data;
  return winner === null ? null : message.data.game?.seats[winner]?.external_id;
}
