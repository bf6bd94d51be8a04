-- The schema of the TPC-H benchmark, by the Transaction Processing Performance Council (tpc.org).
CREATE TABLE region (r_regionkey int, r_name text, r_comment text);
CREATE TABLE nation (n_nationkey int, n_name text, n_regionkey int, n_comment text);
CREATE TABLE part (p_partkey int, p_name text, p_mfgr text, p_brand text, p_type text, p_size int,
  p_container text, p_retailprice numeric(15,2), p_comment text);
CREATE TABLE supplier (s_suppkey int, s_name text, s_address text, s_nationkey int, s_phone text,
  s_acctbal numeric(15,2), s_comment text);
CREATE TABLE partsupp (ps_partkey int, ps_suppkey int, ps_availqty int, ps_supplycost numeric(15,2),
  ps_comment text);
CREATE TABLE customer (c_custkey int, c_name varchar(25), c_address text, c_nationkey int, c_phone text,
  c_acctbal numeric(15,2), c_mktsegment text, c_comment text);
CREATE TABLE orders (o_orderkey int, o_custkey int, o_orderstatus char(1), o_totalprice numeric(15,2),
  o_orderdate date, o_orderpriority text, o_clerk varchar(15), o_shippriority int, o_comment text);
CREATE TABLE lineitem (l_orderkey int, l_partkey int, l_suppkey int, l_linenumber int,
  l_quantity numeric(15,2), l_extendedprice numeric(15,2), l_discount numeric(15,2), l_tax numeric(15,2),
  l_returnflag char(1), l_linestatus char(1), l_shipdate date, l_commitdate date, l_receiptdate date,
  l_shipinstruct text, l_shipmode text, l_comment text);

\copy region FROM 'region.csv' CSV HEADER
\copy nation FROM 'nation.csv' CSV HEADER
\copy part FROM 'part.csv' CSV HEADER
\copy supplier FROM 'supplier.csv' CSV HEADER
\copy partsupp FROM 'partsupp.csv' CSV HEADER
\copy customer FROM 'customer.csv' CSV HEADER
\copy orders FROM 'orders.csv' CSV HEADER
\copy lineitem FROM 'lineitem.csv' CSV HEADER

ALTER TABLE region ADD PRIMARY KEY (r_regionkey);
ALTER TABLE nation ADD PRIMARY KEY (n_nationkey), ADD FOREIGN KEY (n_regionkey) REFERENCES region;
ALTER TABLE part ADD PRIMARY KEY (p_partkey);
ALTER TABLE supplier ADD PRIMARY KEY (s_suppkey), ADD FOREIGN KEY (s_nationkey) REFERENCES nation;
ALTER TABLE partsupp ADD PRIMARY KEY (ps_partkey, ps_suppkey),
  ADD FOREIGN KEY (ps_partkey) REFERENCES part, ADD FOREIGN KEY (ps_suppkey) REFERENCES supplier;
ALTER TABLE customer ADD PRIMARY KEY (c_custkey), ADD FOREIGN KEY (c_nationkey) REFERENCES nation;
ALTER TABLE orders ADD PRIMARY KEY (o_orderkey), ADD FOREIGN KEY (o_custkey) REFERENCES customer;
ALTER TABLE lineitem ADD PRIMARY KEY (l_orderkey, l_linenumber),
  ADD FOREIGN KEY (l_orderkey) REFERENCES orders NOT VALID,
  ADD FOREIGN KEY (l_partkey) REFERENCES part NOT VALID,
  ADD FOREIGN KEY (l_suppkey) REFERENCES supplier NOT VALID;
CREATE INDEX ON orders (o_custkey);
CREATE INDEX ON orders (o_orderdate);
CREATE INDEX ON orders (o_clerk);
CREATE INDEX ON lineitem (l_partkey, l_suppkey);
CREATE INDEX ON lineitem (l_shipdate);

-- Not in the benchmark: partitions, a timestamp, and an index that cannot serve LIKE.
CREATE TABLE payments (order_id int, paid_at timestamp, amount numeric(15,2),
  clerk text COLLATE "und-x-icu", note text) PARTITION BY RANGE (paid_at);
SELECT format('CREATE TABLE payments_%s PARTITION OF payments FOR VALUES FROM (%L) TO (%L)',
              y, make_date(y, 1, 1), make_date(y + 1, 1, 1)) FROM generate_series(1992, 1998) y \gexec
INSERT INTO payments
  SELECT o_orderkey, o_orderdate + o_custkey % 24 * interval '1 hour', o_totalprice, o_clerk, o_comment
  FROM orders;
CREATE INDEX ON payments (clerk);
VACUUM ANALYZE;
