-- Copies two facts out of the JSON that is shown to users, into fields of their own.
-- SQLite and PostgreSQL share no JSON functions, so this matches text. That is exact: the JSON is
-- compact, a quote inside a string is escaped, and a user's metadata holds only strings.

UPDATE jobs SET description = '{"has_uncertainty":true,' || substr(description, 2)
WHERE kind = 'propagate' AND description LIKE '%"uncertainty":true%';

-- A job keeps at most 32 samples.
WITH RECURSIVE counts (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counts WHERE n < 32)
UPDATE jobs SET outcome = '{"sample_count":' || CAST(n AS TEXT) || ',' || substr(outcome, 2)
FROM counts
WHERE kind = 'sample' AND outcome LIKE '%"samples":' || CAST(n AS TEXT) || ',%';
