package tpch

import (
	"fmt"
	"testing"

	"github.com/kiln-dsl/kiln"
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
