package tpch

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln-dsl/kiln"
	"github.com/kiln-dsl/kiln/dsls/optiql"
	"github.com/kiln-dsl/kiln/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestPublishedAnswers(t *testing.T) {
	t.Parallel()
	dir := testenv.Data(t, "tpch")
	db, err := Read(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	for number := 1; number <= Queries; number++ {
		t.Run(fmt.Sprint("Q", number), func(t *testing.T) {
			testenv.QuickCases(t, "Q1", "Q3", "Q13")
			t.Parallel()
			want, err := ReadAnswer(dir, number)
			if err != nil {
				t.Fatal(err)
			}
			got, err := db.Query(number).Run(t.Context(), kiln.Verify())
			if err == nil {
				err = want.Check(got)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

// The compiled code agrees with the interpreter on generated tables, in which most queries find rows.
func TestGeneratedTables(t *testing.T) {
	t.Parallel()
	db, err := Generate(0.001)
	if err != nil {
		t.Fatal(err)
	}
	for _, number := range testenv.ByDepth([]int{13}, []int{1, 13, 21}) {
		want, err := db.Query(number).Run(t.Context(), kiln.Target("interp"))
		if err != nil || want.Len() == 0 {
			t.Fatalf("Q%d gives %v, %v", number, want, err)
		}
		got, err := db.Query(number).Run(t.Context(), kiln.Target("go"))
		if err == nil {
			err = AnswerOf(want).Check(got)
		}
		if err != nil {
			t.Errorf("Q%d: %v", number, err)
		}
		wrong := AnswerOf(want)
		if wrong[0][1] += "1"; wrong.Check(got) == nil {
			t.Errorf("Q%d passes with a wrong cell", number)
		}
	}
}

func TestJoinOrderDoesNotMatter(t *testing.T) {
	t.Parallel()
	db, err := Generate(0.002)
	if err != nil {
		t.Fatal(err)
	}
	conds := []optiql.Expr{optiql.Col("r_name").Eq("ASIA"), during("o_orderdate", "1994-01-01", "1995-01-01")}
	for _, pair := range []string{"c_custkey o_custkey", "l_orderkey o_orderkey", "l_suppkey s_suppkey", "c_nationkey s_nationkey", "s_nationkey n_nationkey", "n_regionkey r_regionkey"} {
		conds = append(conds, optiql.Col(strings.Fields(pair)[0]).Eq(optiql.Col(strings.Fields(pair)[1])))
	}
	names, plans := []string{"customer", "orders", "lineitem", "supplier", "nation", "region"}, map[string]bool{}
	random := rand.New(rand.NewPCG(5, 5))
	for range 20 {
		random.Shuffle(len(names), reflect.Swapper(names))
		q := optiql.From(db[names[0]])
		for _, name := range names[1:] {
			q = q.Join(optiql.From(db[name]))
		}
		c, err := q.Where(conds...).GroupBy("n_name").Agg(revenue).Compile(t.Context(), kiln.Target("interp"))
		if err != nil {
			t.Fatal(err)
		}
		plans[regexp.MustCompile(`join .*\[`).ReplaceAllString(c.Plan(), "join [")] = true // the conditions may come in any order
	}
	if len(plans) != 1 {
		t.Errorf("the plans are %v", plans)
	}
}
