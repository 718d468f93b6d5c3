CREATE TABLE t (a INTEGER PRIMARY KEY, b TEXT, c TEXT);
WITH RECURSIVE s (x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM s WHERE x < 200000)
INSERT INTO t SELECT x, printf('%08x-%d', x * 2654435761 % 4294967296, x), upper(hex(x)) FROM s;
CREATE INDEX i ON t (b);
SELECT count(*), sum(length(g))
FROM (SELECT group_concat(replace(c, '3', 'xx')) g FROM t GROUP BY substr(b, 1, 4));
DROP TABLE t;
