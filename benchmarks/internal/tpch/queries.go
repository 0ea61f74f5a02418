package tpch

import (
	. "github.com/kiln-dsl/kiln/dsls/optiql"
)

// Each query joins its tables in the order of its SQL, and has the parameters that TPC-H validates with.
var queries = [Queries]func(tables) Query{
	tables.q1, tables.q2, tables.q3, tables.q4, tables.q5, tables.q6, tables.q7, tables.q8, tables.q9, tables.q10, tables.q11,
	tables.q12, tables.q13, tables.q14, tables.q15, tables.q16, tables.q17, tables.q18, tables.q19, tables.q20, tables.q21, tables.q22,
}

type tables struct {
	region, nation, supplier, customer, part, partsupp, orders, lineitem Query
}

var (
	volume  = Col("l_extendedprice").Mul(Lit(1).Sub(Col("l_discount")))
	revenue = volume.Sum().As("revenue")
	late    = Col("l_commitdate").Lt(Col("l_receiptdate"))
)

func during(column, from, until string) Expr { return Col(column).Ge(from).And(Col(column).Lt(until)) }

func (t tables) q1() Query {
	return t.lineitem.Where(Col("l_shipdate").Le("1998-09-02")).
		GroupBy("l_returnflag", "l_linestatus").
		Agg(Col("l_quantity").Sum().As("sum_qty"), Col("l_extendedprice").Sum().As("sum_base_price"),
			volume.Sum().As("sum_disc_price"), volume.Mul(Lit(1).Add(Col("l_tax"))).Sum().As("sum_charge"),
			Col("l_quantity").Mean().As("avg_qty"), Col("l_extendedprice").Mean().As("avg_price"),
			Col("l_discount").Mean().As("avg_disc"), Count().As("count_order")).
		OrderBy("l_returnflag", "l_linestatus")
}

func (t tables) q2() Query {
	inEurope := func(q Query) Query {
		return q.Join(t.nation, On("s_nationkey", "n_nationkey")).Join(t.region, On("n_regionkey", "r_regionkey")).Where(Col("r_name").Eq("EUROPE"))
	}
	cheapest := inEurope(t.partsupp.Join(t.supplier, On("ps_suppkey", "s_suppkey"))).GroupBy("ps_partkey").Agg(Col("ps_supplycost").Min())
	return inEurope(t.part.Join(t.supplier).Join(t.partsupp, On("p_partkey", "ps_partkey"), On("s_suppkey", "ps_suppkey"))).
		Where(Col("p_size").Eq(15), Col("p_type").Like("%BRASS")).
		Join(cheapest, On("p_partkey", "ps_partkey"), On("ps_supplycost", "ps_supplycost")).
		Select("s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone", "s_comment").
		OrderBy(Col("s_acctbal").Desc(), "n_name", "s_name", "p_partkey").Limit(100)
}

func (t tables) sales() Query {
	return t.customer.Join(t.orders, On("c_custkey", "o_custkey")).Join(t.lineitem, On("o_orderkey", "l_orderkey"))
}

func (t tables) q3() Query {
	return t.sales().
		Where(Col("c_mktsegment").Eq("BUILDING"), Col("o_orderdate").Lt("1995-03-15"), Col("l_shipdate").Gt("1995-03-15")).
		GroupBy("l_orderkey", "o_orderdate", "o_shippriority").Agg(revenue).
		Select("l_orderkey", "revenue", "o_orderdate", "o_shippriority").
		OrderBy(Col("revenue").Desc(), "o_orderdate").Limit(10)
}

func (t tables) q4() Query {
	return t.orders.Where(during("o_orderdate", "1993-07-01", "1993-10-01")).
		SemiJoin(t.lineitem, On("o_orderkey", "l_orderkey"), late).
		GroupBy("o_orderpriority").Agg(Count().As("order_count")).OrderBy("o_orderpriority")
}

func (t tables) q5() Query {
	return t.sales().
		Join(t.supplier, On("l_suppkey", "s_suppkey"), On("c_nationkey", "s_nationkey")).
		Join(t.nation, On("s_nationkey", "n_nationkey")).
		Join(t.region, On("n_regionkey", "r_regionkey")).
		Where(Col("r_name").Eq("ASIA"), during("o_orderdate", "1994-01-01", "1995-01-01")).
		GroupBy("n_name").Agg(revenue).OrderBy(Col("revenue").Desc())
}

func (t tables) q6() Query {
	return t.lineitem.
		Where(during("l_shipdate", "1994-01-01", "1995-01-01"), Col("l_discount").Between(0.05, 0.07), Col("l_quantity").Lt(24)).
		Agg(Col("l_extendedprice").Mul(Col("l_discount")).Sum().As("revenue"))
}

func (t tables) q7() Query {
	between := func(from, to string) Expr { return Col("n1.n_name").Eq(from).And(Col("n2.n_name").Eq(to)) }
	return t.supplier.Join(t.lineitem, On("s_suppkey", "l_suppkey")).
		Join(t.orders, On("l_orderkey", "o_orderkey")).
		Join(t.customer, On("o_custkey", "c_custkey")).
		Join(t.nation.Prefix("n1."), On("s_nationkey", "n1.n_nationkey")).
		Join(t.nation.Prefix("n2."), On("c_nationkey", "n2.n_nationkey")).
		Where(between("FRANCE", "GERMANY").Or(between("GERMANY", "FRANCE")), Col("l_shipdate").Between("1995-01-01", "1996-12-31")).
		GroupBy(Col("n1.n_name").As("supp_nation"), Col("n2.n_name").As("cust_nation"), Col("l_shipdate").Year().As("l_year")).Agg(revenue).
		OrderBy("supp_nation", "cust_nation", "l_year")
}

func (t tables) partsSold() Query {
	return t.part.Join(t.supplier).Join(t.lineitem, On("p_partkey", "l_partkey"), On("s_suppkey", "l_suppkey"))
}

func (t tables) q8() Query {
	return t.partsSold().
		Join(t.orders, On("l_orderkey", "o_orderkey")).
		Join(t.customer, On("o_custkey", "c_custkey")).
		Join(t.nation.Prefix("n1."), On("c_nationkey", "n1.n_nationkey")).
		Join(t.nation.Prefix("n2."), On("s_nationkey", "n2.n_nationkey")).
		Join(t.region, On("n1.n_regionkey", "r_regionkey")).
		Where(Col("r_name").Eq("AMERICA"), Col("o_orderdate").Between("1995-01-01", "1996-12-31"), Col("p_type").Eq("ECONOMY ANODIZED STEEL")).
		GroupBy(Col("o_orderdate").Year().As("o_year")).
		Agg(Case(Col("n2.n_name").Eq("BRAZIL"), volume, 0).Sum().Div(revenue).As("mkt_share")).OrderBy("o_year")
}

func (t tables) q9() Query {
	return t.partsSold().
		Join(t.partsupp, On("l_suppkey", "ps_suppkey"), On("l_partkey", "ps_partkey")).
		Join(t.orders, On("l_orderkey", "o_orderkey")).
		Join(t.nation, On("s_nationkey", "n_nationkey")).
		Where(Col("p_name").Like("%green%")).
		GroupBy(Col("n_name").As("nation"), Col("o_orderdate").Year().As("o_year")).
		Agg(volume.Sub(Col("ps_supplycost").Mul(Col("l_quantity"))).Sum().As("sum_profit")).
		OrderBy("nation", Col("o_year").Desc())
}

func (t tables) q10() Query {
	return t.sales().Join(t.nation, On("c_nationkey", "n_nationkey")).
		Where(during("o_orderdate", "1993-10-01", "1994-01-01"), Col("l_returnflag").Eq("R")).
		GroupBy("c_custkey", "c_name", "c_acctbal", "c_phone", "n_name", "c_address", "c_comment").Agg(revenue).
		Select("c_custkey", "c_name", "revenue", "c_acctbal", "n_name", "c_address", "c_phone", "c_comment").
		OrderBy(Col("revenue").Desc()).Limit(20)
}

func (t tables) q11() Query {
	stock := t.partsupp.Join(t.supplier, On("ps_suppkey", "s_suppkey")).Join(t.nation, On("s_nationkey", "n_nationkey")).Where(Col("n_name").Eq("GERMANY"))
	value := Col("ps_supplycost").Mul(Col("ps_availqty")).Sum().As("value")
	return stock.GroupBy("ps_partkey").Agg(value).Where(Col("value").Gt(Scalar(stock.Agg(value.Mul(0.0001))))).OrderBy(Col("value").Desc())
}

func (t tables) q12() Query {
	urgent := Col("o_orderpriority").In("1-URGENT", "2-HIGH")
	return t.orders.Join(t.lineitem, On("o_orderkey", "l_orderkey")).
		Where(Col("l_shipmode").In("MAIL", "SHIP"), late, Col("l_shipdate").Lt(Col("l_commitdate")), during("l_receiptdate", "1994-01-01", "1995-01-01")).
		GroupBy("l_shipmode").Agg(Case(urgent, 1, 0).Sum().As("high_line_count"), Case(urgent.Not(), 1, 0).Sum().As("low_line_count")).
		OrderBy("l_shipmode")
}

func (t tables) q13() Query {
	return t.customer.LeftJoin(t.orders, On("c_custkey", "o_custkey"), Col("o_comment").Like("%special%requests%").Not()).
		GroupBy("c_custkey").Agg(Col("o_orderkey").Count().As("c_count")).
		GroupBy("c_count").Agg(Count().As("custdist")).
		OrderBy(Col("custdist").Desc(), Col("c_count").Desc())
}

func (t tables) q14() Query {
	return t.lineitem.Join(t.part, On("l_partkey", "p_partkey")).Where(during("l_shipdate", "1995-09-01", "1995-10-01")).
		Agg(Case(Col("p_type").Like("PROMO%"), volume, 0).Sum().Mul(100).Div(revenue).As("promo_revenue"))
}

func (t tables) q15() Query {
	totals := t.lineitem.Where(during("l_shipdate", "1996-01-01", "1996-04-01")).GroupBy("l_suppkey").Agg(revenue.As("total_revenue"))
	return t.supplier.Join(totals, On("s_suppkey", "l_suppkey")).
		Where(Col("total_revenue").Eq(Scalar(totals.Agg(Col("total_revenue").Max())))).
		Select("s_suppkey", "s_name", "s_address", "s_phone", "total_revenue").OrderBy("s_suppkey")
}

func (t tables) q16() Query {
	disliked := t.supplier.Where(Col("s_comment").Like("%Customer%Complaints%")).Select("s_suppkey")
	return t.partsupp.Join(t.part, On("ps_partkey", "p_partkey")).
		Where(Col("p_brand").Ne("Brand#45"), Col("p_type").Like("MEDIUM POLISHED%").Not(), Col("p_size").In(49, 14, 23, 45, 19, 3, 36, 9),
			Col("ps_suppkey").InQuery(disliked).Not()).
		GroupBy("p_brand", "p_type", "p_size").Agg(Col("ps_suppkey").CountDistinct().As("supplier_cnt")).
		OrderBy(Col("supplier_cnt").Desc(), "p_brand", "p_type", "p_size")
}

func (t tables) q17() Query {
	small := t.lineitem.GroupBy("l_partkey").Agg(Col("l_quantity").Mean().Mul(0.2).As("small"))
	return t.lineitem.Join(t.part, On("l_partkey", "p_partkey")).
		Where(Col("p_brand").Eq("Brand#23"), Col("p_container").Eq("MED BOX")).
		Join(small, On("p_partkey", "l_partkey"), Col("l_quantity").Lt(Col("small"))).
		Agg(Col("l_extendedprice").Sum().Div(7).As("avg_yearly"))
}

func (t tables) q18() Query {
	large := t.lineitem.GroupBy("l_orderkey").Agg(Col("l_quantity").Sum()).Where(Col("l_quantity").Gt(300)).Select("l_orderkey")
	return t.sales().Where(Col("o_orderkey").InQuery(large)).
		GroupBy("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice").Agg(Col("l_quantity").Sum().As("sum")).
		OrderBy(Col("o_totalprice").Desc(), "o_orderdate").Limit(100)
}

func (t tables) q19() Query {
	offer := func(brand string, quantity, size int, containers ...any) Expr {
		return Col("p_partkey").Eq(Col("l_partkey")).And(Col("p_brand").Eq(brand)).And(Col("p_container").In(containers...)).
			And(Col("l_quantity").Between(quantity, quantity+10)).And(Col("p_size").Between(1, size)).
			And(Col("l_shipmode").In("AIR", "AIR REG")).And(Col("l_shipinstruct").Eq("DELIVER IN PERSON"))
	}
	return t.lineitem.Join(t.part).
		Where(offer("Brand#12", 1, 5, "SM CASE", "SM BOX", "SM PACK", "SM PKG").
			Or(offer("Brand#23", 10, 10, "MED BAG", "MED BOX", "MED PKG", "MED PACK")).
			Or(offer("Brand#34", 20, 15, "LG CASE", "LG BOX", "LG PACK", "LG PKG"))).
		Agg(revenue)
}

func (t tables) q20() Query {
	shipped := t.lineitem.Where(during("l_shipdate", "1994-01-01", "1995-01-01")).GroupBy("l_partkey", "l_suppkey").Agg(Col("l_quantity").Sum())
	excess := t.partsupp.Where(Col("ps_partkey").InQuery(t.part.Where(Col("p_name").Like("forest%")).Select("p_partkey"))).
		Join(shipped, On("ps_partkey", "l_partkey"), On("ps_suppkey", "l_suppkey"), Col("ps_availqty").Gt(Col("l_quantity").Mul(0.5)))
	return t.supplier.Join(t.nation, On("s_nationkey", "n_nationkey")).
		Where(Col("s_suppkey").InQuery(excess.Select("ps_suppkey")), Col("n_name").Eq("CANADA")).
		Select("s_name", "s_address").OrderBy("s_name")
}

func (t tables) q21() Query {
	anotherSupplier := []Expr{On("l_orderkey", "l_orderkey"), Col("l_suppkey").Ne(Col("l_suppkey_right"))}
	return t.supplier.Join(t.lineitem, On("s_suppkey", "l_suppkey")).
		Join(t.orders, On("l_orderkey", "o_orderkey")).
		Join(t.nation, On("s_nationkey", "n_nationkey")).
		Where(Col("o_orderstatus").Eq("F"), late, Col("n_name").Eq("SAUDI ARABIA")).
		SemiJoin(t.lineitem, anotherSupplier...).
		AntiJoin(t.lineitem.Where(late), anotherSupplier...).
		GroupBy("s_name").Agg(Count().As("numwait")).OrderBy(Col("numwait").Desc(), "s_name").Limit(100)
}

func (t tables) q22() Query {
	abroad := t.customer.With(Col("c_phone").Substring(0, 2).As("cntrycode")).Where(Col("cntrycode").In("13", "31", "23", "29", "30", "18", "17"))
	return abroad.Where(Col("c_acctbal").Gt(Scalar(abroad.Where(Col("c_acctbal").Gt(0)).Agg(Col("c_acctbal").Mean())))).
		AntiJoin(t.orders, On("c_custkey", "o_custkey")).
		GroupBy("cntrycode").Agg(Count().As("numcust"), Col("c_acctbal").Sum().As("totacctbal")).OrderBy("cntrycode")
}
