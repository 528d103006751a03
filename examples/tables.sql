-- Views over a folder of `war export --into`. First: SET VARIABLE folder = 'war-tables';
CREATE OR REPLACE TEMPORARY MACRO files(name) AS TABLE
FROM read_parquet(getvariable('folder') || '/' || name || '/*.parquet');

CREATE OR REPLACE TEMPORARY VIEW events AS FROM files('events');
CREATE OR REPLACE TEMPORARY VIEW rounds AS FROM files('rounds');

-- A ruling brings a game's rows again, and those with the highest revision stand.
CREATE OR REPLACE TEMPORARY VIEW games AS FROM files('games')
QUALIFY revision = max(revision) OVER (PARTITION BY game);
CREATE OR REPLACE TEMPORARY VIEW players AS FROM files('players')
QUALIFY revision = max(revision) OVER (PARTITION BY game);
