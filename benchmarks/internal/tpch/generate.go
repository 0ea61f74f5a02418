package tpch

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"

	"github.com/kiln-dsl/kiln/dsls/table"
)

// A maker gathers the rows of each table.
type maker struct {
	*rand.Rand
	names   map[string][]string
	columns map[string][]any
}

// row takes the name of each column and then its value.
func (m *maker) row(name string, cells ...any) {
	m.names[name] = nil
	for i := 0; i < len(cells); i += 2 {
		column, value := cells[i].(string), cells[i+1]
		if n, ok := value.(int); ok {
			value = int64(n)
		}
		m.names[name], m.columns[column] = append(m.names[name], column), append(m.columns[column], value)
	}
}

func (m *maker) between(lo, hi int) int { return lo + m.IntN(hi-lo+1) }

// words returns one of each set of choices, which have commas between them.
func (m *maker) words(sets ...string) string {
	var chosen []string
	for _, set := range sets {
		choices := strings.Split(set, ",")
		chosen = append(chosen, choices[m.IntN(len(choices))])
	}
	return strings.Join(chosen, " ")
}

func (m *maker) comment() string {
	return m.words("Customer,special,quiet,bold,even", "slowly,daily,never", "Complaints,requests,ideas,accounts,deposits")
}

func (m *maker) phone(nation int) string { return fmt.Sprintf("%d-%d", 10+nation, m.between(100, 999)) }

func cents(n int) table.Decimal {
	return table.Decimal{Unscaled: table.Int128{Lo: uint64(n), Hi: int64(n) >> 63}, Scale: 2}
}

// Generate returns tables with the keys of TPC-H and the columns that its queries read. Scale 1
// would have 1.5 million orders. There are fewer nations, brands and so on, so that small tables give rows.
func Generate(scale float64) (Database, error) {
	m := &maker{rand.New(rand.NewPCG(1999, 0)), map[string][]string{}, map[string][]any{}}
	count := func(atScale1 float64) int { return max(int(atScale1*scale), 20) }
	suppliers, customers, parts := count(10e3), count(150e3), count(200e3)
	supplierOf := func(part, k int) int { return (part+k*(suppliers/4))%suppliers + 1 }
	for i, name := range []string{"AMERICA", "ASIA", "EUROPE"} {
		m.row("region", "r_regionkey", i, "r_name", name)
	}
	nations := []string{"BRAZIL", "CANADA", "JAPAN", "SAUDI ARABIA", "FRANCE", "GERMANY"}
	for i, name := range nations {
		m.row("nation", "n_nationkey", i, "n_name", name, "n_regionkey", i/2)
	}
	for i := range suppliers {
		m.row("supplier", "s_suppkey", i+1, "s_name", fmt.Sprintf("Supplier#%09d", i+1), "s_address", fmt.Sprint(m.Uint32()), "s_nationkey", i%len(nations),
			"s_phone", m.phone(i%len(nations)), "s_acctbal", cents(m.between(-99999, 999999)), "s_comment", m.comment())
	}
	for i := range customers {
		nation := m.IntN(len(nations))
		m.row("customer", "c_custkey", i+1, "c_name", fmt.Sprintf("Customer#%09d", i+1), "c_address", fmt.Sprint(m.Uint32()), "c_nationkey", nation, "c_phone", m.phone(nation),
			"c_acctbal", cents(m.between(-99999, 999999)), "c_mktsegment", m.words("AUTOMOBILE,BUILDING,FURNITURE,HOUSEHOLD,MACHINERY"), "c_comment", m.comment())
	}
	for part := 1; part <= parts; part++ {
		m.row("part", "p_partkey", part, "p_name", m.words("forest,blue,lace,navy", "green,khaki,plum,rose,tan"), "p_mfgr", fmt.Sprint("Manufacturer#", m.between(1, 5)),
			"p_brand", "Brand#"+m.words("12,23,34,45"), "p_type", m.words("ECONOMY,MEDIUM,PROMO", "ANODIZED,POLISHED", "BRASS,STEEL"),
			"p_size", m.between(1, 15), "p_container", m.words("SM,MED,LG", "BOX,CASE,PACK"))
		for k := range 4 {
			m.row("partsupp", "ps_partkey", part, "ps_suppkey", supplierOf(part, k), "ps_availqty", m.between(1, 9999), "ps_supplycost", cents(m.between(100, 100000)))
		}
	}
	for i := range count(1.5e6) {
		m.order(i/8*32+i%8+1, m.between(1, customers*2/3), parts, supplierOf)
	}
	return m.database()
}

func (m *maker) order(key, customer, parts int, supplierOf func(part, k int) int) {
	day, today := table.NewDate(1992, 1, 1)+table.Date(m.IntN(2406)), table.NewDate(1995, 6, 17)
	total, status := 0, "F"
	for range m.between(1, 9) {
		part, quantity, shipped := m.between(1, parts), m.between(1, 50), day+table.Date(m.between(1, 121))
		price, flag := quantity*(90000+part%1000*100), m.words("A,R")
		if total += price; shipped > today {
			flag, status = "N", "O"
		}
		m.row("lineitem", "l_orderkey", key, "l_partkey", part, "l_suppkey", supplierOf(part, m.IntN(4)), "l_quantity", cents(100*quantity),
			"l_extendedprice", cents(price), "l_discount", cents(m.IntN(11)), "l_tax", cents(m.IntN(9)), "l_returnflag", flag, "l_linestatus", status,
			"l_shipdate", shipped, "l_commitdate", day+table.Date(m.between(30, 90)), "l_receiptdate", shipped+table.Date(m.between(1, 30)),
			"l_shipinstruct", m.words("COLLECT COD,DELIVER IN PERSON,NONE"), "l_shipmode", m.words("AIR,MAIL,RAIL,SHIP"))
	}
	m.row("orders", "o_orderkey", key, "o_custkey", customer, "o_orderstatus", status, "o_totalprice", cents(total), "o_orderdate", day,
		"o_orderpriority", m.words("1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECIFIED,5-LOW"), "o_shippriority", 0, "o_comment", m.comment())
}

func (m *maker) database() (_ Database, err error) {
	db := Database{}
	for name, names := range m.names {
		columns := make([]*table.Column, len(names))
		for i, column := range names {
			f := table.Field{Name: column, Type: table.Type{Kind: table.KindOf(reflect.TypeOf(m.columns[column][0]))}}
			if f.Type.Kind == table.DecimalKind {
				f.Type.Scale = 2
			}
			if columns[i], err = table.FromValues(f, m.columns[column]); err != nil {
				return nil, err
			}
		}
		if db[name], err = table.New(columns...); err != nil {
			return nil, err
		}
	}
	return db, nil
}
