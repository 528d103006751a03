-- How long is a game, in rounds?
SELECT count(*) AS games,
       round(avg(rounds), 1) AS mean,
       median(rounds) AS median,
       quantile_disc(rounds, 0.9) AS nine_in_ten_within,
       min(rounds) AS shortest,
       max(rounds) AS longest
FROM games;
