-- The games that the questions are about: two players, the default rules, a shuffled deck,
-- and played until one had no cards to go on with.
CREATE OR REPLACE TEMPORARY VIEW games AS
SELECT game, ended.rounds, ended.winner, ended.hands::TEXT[][] AS hands
FROM events AS created
JOIN events AS ended USING (game)
WHERE created.type = 'game_created' AND created.seat_count = 2 AND created.hands IS NULL
  AND (created.war_cards, created.war, created.short_war, created.reshuffle, created.ace,
       created.max_rounds) = (3, 'tied', 'lose', true, 'high', 10000)
  AND ended.type = 'game_ended' AND ended.reason = 'last_player'
  AND game NOT IN (SELECT game FROM events WHERE reason = 'resigned');
