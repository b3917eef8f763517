-- name: q4
-- A semijoin, by shuffle.
set hive.auto.convert.join=false;
select o_orderpriority, count(*) as order_count
from orders
where o_orderdate >= date '1993-07-01' and o_orderdate < date '1993-10-01'
  and exists (select * from lineitem where l_orderkey = o_orderkey and l_commitdate < l_receiptdate)
group by o_orderpriority
order by o_orderpriority;

-- name: q6
-- A scan, with next to no shuffle. It asks for every month, or it would be too short.
select date_format(l_shipdate, 'yyyy-MM') as period, sum(l_extendedprice * l_discount) as revenue
from lineitem
where l_discount between 0.03 and 0.09 and l_quantity < 40
group by date_format(l_shipdate, 'yyyy-MM');

-- name: q10
-- Four tables, and wide rows.
select c_custkey, c_name, sum(l_extendedprice * (1 - l_discount)) as revenue, c_acctbal, n_name,
  c_address, c_phone, c_comment
from customer, orders, lineitem, nation
where c_custkey = o_custkey and l_orderkey = o_orderkey and c_nationkey = n_nationkey
  and o_orderdate >= date '1993-10-01' and o_orderdate < date '1994-01-01' and l_returnflag = 'R'
group by c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment
order by revenue desc, c_custkey
limit 20;

-- name: q12
-- The two large tables, joined by shuffle.
set hive.auto.convert.join=false;
select l_shipmode,
  sum(case when o_orderpriority in ('1-URGENT', '2-HIGH') then 1 else 0 end) as high_line_count,
  sum(case when o_orderpriority in ('1-URGENT', '2-HIGH') then 0 else 1 end) as low_line_count
from orders, lineitem
where o_orderkey = l_orderkey and l_shipmode in ('MAIL', 'SHIP')
  and l_commitdate < l_receiptdate and l_shipdate < l_commitdate
  and l_receiptdate >= date '1994-01-01' and l_receiptdate < date '1995-01-01'
group by l_shipmode
order by l_shipmode;

-- name: q14
-- A map join. It asks for every year, or it would be too short.
set hive.auto.convert.join.noconditionaltask.size=100000000;
select year(l_shipdate) as period,
  100 * sum(case when p_type like 'PROMO%' then l_extendedprice * (1 - l_discount) else 0 end)
  / sum(l_extendedprice * (1 - l_discount)) as promo_revenue
from lineitem, part
where l_partkey = p_partkey
group by year(l_shipdate);

-- name: q19
-- A join under a disjunction, by shuffle. It takes any instruction, or it would be too short.
set hive.auto.convert.join=false;
select sum(l_extendedprice * (1 - l_discount)) as revenue
from lineitem, part
where p_partkey = l_partkey and l_shipmode in ('AIR', 'REG AIR')
  and (p_brand = 'Brand#12' and p_container in ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
      and l_quantity between 1 and 11 and p_size between 1 and 5
    or p_brand = 'Brand#23' and p_container in ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
      and l_quantity between 10 and 20 and p_size between 1 and 10
    or p_brand = 'Brand#34' and p_container in ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
      and l_quantity between 20 and 30 and p_size between 1 and 15);

-- name: heavy-key
-- Half of the rows have one key, and the maps do not aggregate, so one reducer gets them all.
set hive.map.aggr=false;
select if(l_returnflag = 'N', 0, l_suppkey) as supplier, sum(l_extendedprice) as total,
  max(l_shipdate) as latest
from lineitem
group by if(l_returnflag = 'N', 0, l_suppkey)
order by total desc
limit 10;

-- name: waiting
-- The maps sleep for about half of their time, which stands for slow storage.
select l_shipinstruct, sum(l_extendedprice * (1 - l_discount)) as revenue,
  max(io_wait(l_linenumber, 8)) as most_lines
from lineitem
group by l_shipinstruct;

-- name: q7
-- Five tables. The small ones are broadcast.
select s.n_name as supplier_nation, c.n_name as customer_nation, year(l_shipdate) as period,
  sum(l_extendedprice * (1 - l_discount)) as revenue
from supplier, lineitem, orders, customer, nation s, nation c
where s_suppkey = l_suppkey and o_orderkey = l_orderkey and c_custkey = o_custkey
  and s_nationkey = s.n_nationkey and c_nationkey = c.n_nationkey
  and s.n_regionkey = 3 and c.n_regionkey = 3
  and l_shipdate between date '1995-01-01' and date '1996-12-31'
group by s.n_name, c.n_name, year(l_shipdate);

-- name: q13
-- An outer join, and two aggregations.
select c_count, count(*) as customers
from (select c_custkey, count(o_orderkey) as c_count
  from customer left outer join orders
    on c_custkey = o_custkey and o_comment not like '%special%requests%'
  group by c_custkey) counted
group by c_count
order by customers desc, c_count desc;

-- name: q15
-- An aggregation with many groups, joined to a small table.
select s_suppkey, s_name, revenue
from supplier,
  (select l_suppkey, sum(l_extendedprice * (1 - l_discount)) as revenue
  from lineitem where l_shipdate >= date '1994-01-01' group by l_suppkey) totals
where s_suppkey = l_suppkey
order by revenue desc, s_suppkey
limit 10;

-- name: q17
-- The largest table is read twice, and joined to its own averages.
select sum(l_extendedprice) / 7 as yearly
from lineitem,
  (select l_partkey as a_partkey, 0.2 * avg(l_quantity) as a_limit from lineitem group by l_partkey) a
where l_partkey = a_partkey and l_quantity < a_limit and l_shipmode = 'AIR';
