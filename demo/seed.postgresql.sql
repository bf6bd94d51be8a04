-- The shop of seed.sql, for PostgreSQL.
CREATE TABLE accounts (id int PRIMARY KEY, name text NOT NULL);
INSERT INTO accounts VALUES (1, 'Retail'), (2, 'Wholesale'), (3, 'Online'), (4, 'Export');

CREATE TABLE orders (
  id int PRIMARY KEY,
  account_id int NOT NULL,
  order_date date NOT NULL,
  status text NOT NULL,
  amount numeric(10, 2) NOT NULL
);
INSERT INTO orders
SELECT n, n % 4 + 1, date '2024-01-01' + n % 1096,
       CASE WHEN n % 1000 = 0 THEN 'cancelled' WHEN n % 10 = 0 THEN 'open' ELSE 'shipped' END,
       (n * 37 % 50000 + 500) / 100.0
FROM generate_series(1, 100000) AS n;
ALTER TABLE orders ADD FOREIGN KEY (account_id) REFERENCES accounts;
CREATE INDEX ON orders (order_date);
ANALYZE;
