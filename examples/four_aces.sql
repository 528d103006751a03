-- What are four aces worth? The share of hands that won, by the aces that they were dealt.
SELECT len([card FOR card IN hands[seat + 1] IF card LIKE 'A%']) AS aces,
       count(*) AS hands,
       round(avg((winner = seat)::INTEGER), 3) AS won
FROM games, (VALUES (0), (1)) AS seats(seat)
GROUP BY aces
ORDER BY aces;
